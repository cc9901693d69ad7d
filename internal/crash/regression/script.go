package regression

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"
	"text/template"
	"time"

	"harrow/internal/base/progress"
	"harrow/internal/base/sandbox"
	"harrow/internal/crash/finding"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/library/build"
	"harrow/internal/library/buildsh"
	"harrow/internal/library/built"
	"harrow/internal/library/source"
)

var (
	//go:embed *.tmpl
	templateFiles embed.FS
	templates     = template.Must(template.ParseFS(templateFiles, "*.tmpl"))
)

func render[T any](name string, value T) (string, error) {
	var text strings.Builder
	err := templates.ExecuteTemplate(&text, name, value)
	return text.String(), err
}

const (
	// unbuiltStatus is the script's if it cannot build the test. `git bisect run` skips such a commit.
	unbuiltStatus = 125
	maxComplaint  = 1 << 20
)

// kit is the library as the scripts build it. They take a folder to keep it in, so it is compiled
// once for all of a build's tests.
type kit struct {
	*buildsh.Recital
	library *built.Library
	variant build.Variant // whose checks it has
	dir     sandbox.Dir
}

// prepare compiles the library by the script, unless that is done. It goes without the project's
// own build if it can: that takes longer, and more tools.
func prepare(ctx context.Context, library *built.Library, v finding.Variant) (*kit, error) {
	box := library.Box
	recital, err := buildsh.New(box, library.Library)
	if err != nil {
		return nil, err
	}
	k := &kit{Recital: recital, library: library, variant: v.Build()}
	var complaint []byte
	for i, steps := range slices.CompactFunc([][]string{nil, recital.Steps}, slices.Equal) {
		home, name := built.ProgramsDir(library.Tree).Join("regression"), fmt.Sprint(k.variant, i)
		k.Steps, k.dir = steps, home.Join(name)
		if !box.Exists(home.File(name + ".log")) {
			if err := k.compile(ctx, home.File(name+".log")); err != nil {
				return nil, err
			}
		}
		if complaint, err = box.ReadFile(home.File(name+".log"), maxComplaint); len(complaint) == 0 {
			return k, err
		}
	}
	return nil, refuse("the library does not build outside Harrow, by the commands that were recorded", string(complaint))
}

// compile runs the script on a test that only includes the public headers, and leaves its complaint, if any, in log.
func (k *kit) compile(ctx context.Context, log sandbox.File) (err error) {
	defer progress.Begin(ctx, "compiling for regression tests", 0).End()
	box := k.library.Box
	dir, err := box.Scratch("regression")
	if err != nil {
		return err
	}
	defer box.Discard(dir, &err)
	test := finding.Regression{Name: "regression" + k.library.Language.Extension()}
	for _, header := range k.library.Headers {
		if header.Include != "" && len(k.library.Steps) > 0 {
			test.Source += fmt.Sprintf("#include <%s>\n", header.Include)
		}
	}
	test.Source += "int main(void) { return 0; }\n"
	if test.Script, err = k.script(finding.Variant{}, test.Name); err != nil {
		return err
	}
	if err := box.Remove(k.dir); err != nil {
		return err
	}
	result, err := k.run(ctx, dir, test, true)
	if err != nil {
		return err
	}
	// With the project's own build behind it, only the library itself has to compile.
	if result.OK() || len(k.Steps) > 0 && box.Exists(k.dir.File("built")) {
		return box.WriteFile(log, nil)
	}
	return box.WriteFile(log, []byte(result.Tail(20)+"\n"))
}

// script is what the template needs.
type script struct {
	*buildsh.Recital
	Name, Flags, Linker, Link string
	Sources                   []string
	ASan, Undefined           string
	Unbuilt                   int
}

func (k *kit) script(v finding.Variant, name string) (string, error) {
	lib, crash := k.library, &v.Crash
	sanitizers := append([]string{"address"}, lib.Builder().Checks(k.variant)...)
	s := script{Recital: k.Recital, Name: name, Flags: "-fsanitize=" + strings.Join(sanitizers, ","), Linker: "CC", Unbuilt: unbuiltStatus}
	if k.variant == build.Memory {
		s.Flags = strings.Join(build.MemoryFlags, " ")
	}
	sources := v.Revision.Sources(lib, sandbox.File{Name: name})
	link := lib.LinkWith(sources)
	if runtime, has := v.Oracle().Runtime(); has {
		link = append(link, runtime.Link...)
	}
	for i, file := range sources {
		at := ""
		if i == 0 {
			at, file.OwnMain = path.Join(buildsh.Here, name), false
		}
		if s.Sources = append(s.Sources, k.Source(lib.Box, lib.Library, file, at)); source.IsCXX(file.File.Name) {
			s.Linker = "CXX"
		}
	}
	if slices.ContainsFunc(lib.Units, func(u build.Unit) bool { return u.Language == build.CXX }) {
		s.Linker = "CXX"
	}
	if slices.ContainsFunc(sources, func(s build.Source) bool { return s.Internal }) { // it may include a unit to reach its static functions
		link = append(link, "-Wl,--allow-multiple-definition")
	}
	if crash.Class == sanitizer.Exit { // _exit passes by what atexit registered
		link = append(link, "-Wl,--wrap=_exit,--defsym=__wrap__exit=abort")
	}
	s.Link = k.Words(append(link, "-lm", "-pthread")...)
	s.ASan = fmt.Sprintf("detect_leaks=%d:allocator_may_return_null=%d", bit(crash.Class == sanitizer.Leak), bit(v.Revision.Terms.ReturnNull))
	if crash.Check != "" {
		file, _, _ := strings.Cut(path.Base(crash.Check), ":")
		s.Undefined = buildsh.Quote(fmt.Sprintf("^SUMMARY: UndefinedBehaviorSanitizer: %s (.*/)?%s:", crash.Class, regexp.QuoteMeta(file)))
	}
	return render("regression.sh.tmpl", s)
}

func bit(on bool) int {
	if on {
		return 1
	}
	return 0
}

// run lays a test and its script in dir, and runs that in the project's root. Only the first run
// may write to the kit.
func (k *kit) run(ctx context.Context, dir sandbox.Dir, test finding.Regression, first bool) (sandbox.Result, error) {
	box, tools, script := k.library.Box, k.library.Tools, dir.File(finding.ScriptName)
	if err := errors.Join(box.WriteFile(dir.File(test.Name), []byte(test.Source)), box.WriteFile(script, []byte(test.Script))); err != nil {
		return sandbox.Result{}, err
	}
	command := sandbox.Command{
		Args:    []string{"bash", box.FilePath(script), box.Path(k.dir)},
		Env:     []string{"CLANG=" + tools.Clang, "CLANGXX=" + tools.ClangXX, "ASAN_SYMBOLIZER_PATH=" + tools.Symbolizer, "MSAN_SYMBOLIZER_PATH=" + tools.Symbolizer},
		WorkDir: box.Path(k.library.Tree.Source), Read: []sandbox.Dir{k.library.Tree.Source, dir, k.dir},
		Stdout: io.Discard, Limits: sandbox.Limits{Time: 5 * time.Minute, Memory: k.library.Limits.ProcessBytes()},
	}
	if first {
		command.Read, command.Write = command.Read[:2], command.Read[2:]
		command.Network, command.Limits.Time = k.library.Builder().Network, time.Hour
	}
	return box.Run(ctx, command)
}
