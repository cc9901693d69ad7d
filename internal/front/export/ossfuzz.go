package export

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"harrow/internal/base/toolchain"
	"harrow/internal/library/build"
	"harrow/internal/library/buildsh"
	"harrow/internal/state/workspace"
)

//go:embed templates
var templateFiles embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{"quote": buildsh.Quote}).ParseFS(templateFiles, "templates/*"))

const (
	// liteFolder is where ClusterFuzzLite looks in a repository.
	liteFolder = ".clusterfuzzlite"
	// unknownRepository stands in for the address of a project that came from a folder.
	unknownRepository = "https://example.invalid/REPOSITORY"
)

// systemPackages is what the builder's image needs for each kind of build.
var systemPackages = map[build.System][]string{
	build.CMake:     {"cmake", "ninja-build"},
	build.Meson:     {"meson", "ninja-build"},
	build.Autotools: {"autoconf", "automake", "libtool"},
	build.Script:    {"cmake", "meson", "ninja-build", "autoconf", "automake", "libtool"},
}

// image is what the Dockerfile and project.yaml say.
type image struct {
	Name, Repository string
	Lite             bool
	Language         build.Language
	Packages, Files  []string
}

// OSSFuzz writes a project folder for OSS-Fuzz or, if dir is called .clusterfuzzlite, for
// ClusterFuzzLite. Where Sifts, the workspace must be equipped and built.
func OSSFuzz(ctx context.Context, ws *workspace.Workspace, dir string) (result Result, err error) {
	all, err := items(ctx, ws)
	if err != nil {
		return result, err
	}
	for _, it := range all {
		if it.runsProgram() {
			result.ToDo = append(result.ToDo, fmt.Sprintf("a harness in place of %s, which runs a whole program, as libFuzzer cannot", it.Name))
		}
	}
	all = slices.DeleteFunc(all, item.runsProgram)
	last, err := ws.Library(ctx)
	if err != nil {
		return result, err
	}
	library := last.Library
	if result.Stoppers, err = readSeeds(ctx, ws, last, all); err != nil {
		return result, err
	}
	nameTargets(all)
	script, err := newScript(ws.Name, last, all)
	if err != nil {
		return result, err
	}
	img := image{
		Name: script.Name, Repository: ws.Origin.Location, Lite: filepath.Base(dir) == liteFolder, Language: library.Language,
		Packages: slices.Concat([]string{"make", "pkg-config"}, systemPackages[library.Recipe.System], toolchain.Suppliers(ctx, addedLibraries(library))),
	}
	if script.Lite = img.Lite; !img.Lite {
		result.ToDo = append(result.ToDo, "primary_contact in project.yaml")
		if !strings.HasPrefix(img.Repository, "https://") {
			img.Repository, result.ToDo = unknownRepository, append(result.ToDo, "the repository's address in Dockerfile and project.yaml")
		}
	}
	result.Kept, err = fill(dir, harnessManifest, func(out *folder) error { return img.write(out, script, all) })
	return result, err
}

func (img image) write(out *folder, script *script, all []item) error {
	var failures []error
	write := func(name string, data []byte, mode os.FileMode, err error) {
		if err == nil {
			out.put(name, data, mode)
		}
		img.Files, failures = append(img.Files, name), append(failures, err)
	}
	text, err := render("build.sh", script)
	write("build.sh", text, 0o755, err)
	for _, it := range all {
		if !it.adopted() {
			text, err := render("harness", struct {
				Lite   bool
				Source string
			}{img.Lite, it.revision.Source})
			write(it.Name+it.revision.Language.Extension(), text, 0o644, err)
		}
		write(it.Name+".dict", it.dictionary, 0o644, nil)
		if options := it.options(); options != nil {
			write(it.Name+".options", options, 0o644, nil)
		}
		if img.Lite {
			seeds, err := it.archive()
			write(it.Name+"_seed_corpus.zip", seeds, 0o644, err)
		} else { // OSS-Fuzz's repository takes no archives
			it.writeSeeds(out)
		}
	}
	for _, name := range []string{"Dockerfile", "project.yaml"} {
		text, err := render(name, img)
		write(name, text, 0o644, err)
	}
	return errors.Join(failures...)
}

func render[T any](name string, data T) ([]byte, error) {
	var text bytes.Buffer
	err := templates.ExecuteTemplate(&text, name, data)
	return text.Bytes(), err
}

var notInTarget = regexp.MustCompile(`[^\w-]+|^-`)

// targetName spells a name as OSS-Fuzz allows: it runs no program with a dot in its name.
func targetName(name string) string { return notInTarget.ReplaceAllString(name, "_") }

// nameTargets renames the harnesses by targetName, and keeps them apart.
func nameTargets(all []item) {
	taken := map[string]bool{}
	for i, it := range all {
		name := targetName(it.Name)
		for n := 2; taken[name]; n++ {
			name = fmt.Sprintf("%s-%d", targetName(it.Name), n)
		}
		all[i].Name, taken[name] = name, true
	}
}
