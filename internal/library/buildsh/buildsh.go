// Package buildsh recites a recorded build as bash, for machines that have the project's source
// and no Harrow. The script that holds the recital sets $tree to the source, $WORK to a folder for
// what is built, $here to its own, and $CC, $CXX, $CFLAGS and $CXXFLAGS.
package buildsh

import (
	"cmp"
	_ "embed"
	"errors"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"harrow/internal/base/hint"
	"harrow/internal/base/sandbox"
	"harrow/internal/library/build"
	"harrow/internal/library/built"
	"harrow/internal/library/source"
)

var (
	//go:embed library.sh.tmpl
	text      string
	templates = template.Must(template.New("").Parse(text))
)

// Tree and Here stand for the script's variables in what is given to Words. No argument can hold a NUL.
const (
	Tree     = "\x00tree\x00"
	Here     = "\x00here\x00"
	workMark = "\x00WORK\x00"
)

// Recital is a recorded build as shell words.
type Recital struct {
	BuildDir, PlainCC, PlainCXX string
	Steps                       []string // the project's own build, which only matters for the files that it generates
	Stubs                       []string
	Groups                      []group

	places *strings.Replacer
}

// group is a run of units that are compiled alike.
type group struct {
	Dir, Flags string
	Units      []string
}

var jobsOption = regexp.MustCompile(`^-j\d+$`)

// New recites a library whose build is still there.
func New(box *sandbox.Box, library *build.Library) (*Recital, error) {
	root, work := library.Tree.Root(), library.Tree.Work
	r := &Recital{places: strings.NewReplacer(
		box.Path(root), Tree, box.Path(work), workMark,
		box.Host(root), Tree, box.Host(work), workMark, // as a build without the sandbox recorded them
	)}
	r.BuildDir = r.Words(path.Join(Tree, library.Recipe.Dir))
	r.PlainCC = r.Words(strings.Join(append([]string{"clang"}, library.Recipe.Flags...), " "))
	r.PlainCXX = r.Words(strings.Join(append([]string{"clang++"}, library.Recipe.Flags...), " "))
	for _, step := range library.Steps {
		if i := slices.IndexFunc(step, jobsOption.MatchString); i >= 0 {
			r.Steps = append(r.Steps, strings.TrimSpace(r.Words(step[:i]...)+` -j"$(nproc)" `+r.Words(step[i+1:]...)))
		} else {
			r.Steps = append(r.Steps, r.Words(step...))
		}
	}
	for _, unit := range library.Units {
		r.addUnit(unit)
	}
	return r, r.addStubs(box, library)
}

// Compile returns the definition of `compile LANGUAGE FILE OBJECT FLAG...`.
func (r *Recital) Compile() (string, error) { return r.render("compile") }

// Library returns the commands that leave the library's objects in $WORK/unit-*.o, and their names in $objects.
func (r *Recital) Library() (string, error) { return r.render("library") }

func (r *Recital) render(name string) (string, error) {
	var text strings.Builder
	err := templates.ExecuteTemplate(&text, name, r)
	return text.String(), err
}

func (r *Recital) addUnit(unit build.Unit) {
	g := group{Dir: r.Words(unit.WorkDir), Flags: r.Words(unit.Flags...)}
	if n := len(r.Groups); n == 0 || r.Groups[n-1].Dir != g.Dir || r.Groups[n-1].Flags != g.Flags {
		r.Groups = append(r.Groups, g)
	}
	last := &r.Groups[len(r.Groups)-1]
	last.Units = append(last.Units, r.Words(string(unit.Language), unit.File))
}

// addStubs repeats the files that Harrow wrote itself: the headers as users spell them, and
// the unit of a library that is one header.
func (r *Recital) addStubs(box *sandbox.Box, library *build.Library) error {
	root, work := library.Tree.Root(), library.Tree.Work
	if _, err := os.Stat(box.Host(root)); err != nil {
		return hint.Wrap(errors.New("the project's build is gone"), "`harrow recheck` builds it again")
	}
	var stubs []sandbox.File
	for _, folder := range library.IncludeDirs {
		if name, ok := strings.CutPrefix(r.places.Replace(folder), workMark+"/"); ok {
			entries, err := box.Files(work, name)
			if err != nil {
				return err
			}
			stubs = append(stubs, sandbox.FilesOf(entries)...)
		}
	}
	for _, unit := range library.Units {
		if library.Recipe.System == build.Bare && !box.Exists(library.Tree.Source.File(unit.File)) {
			stubs = append(stubs, root.File(unit.File))
		}
	}
	for _, file := range stubs {
		text, err := box.ReadFile(file, built.MaxSourceFile)
		if err != nil {
			return err
		}
		r.Stubs = append(r.Stubs, r.Words(append([]string{box.FilePath(file)}, strings.Split(strings.TrimSpace(string(text)), "\n")...)...))
	}
	slices.Sort(r.Stubs)
	r.Stubs = slices.Compact(r.Stubs) // include folders may lie in one another
	return nil
}

var (
	plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)
	marked    = regexp.MustCompile("\x00(tree|WORK|here)\x00(/?)")
	escaper   = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`")
)

// Words quotes arguments for the shell, with the workspace's folders as variables.
func (r *Recital) Words(args ...string) string {
	quoted := make([]string, len(args))
	for i, arg := range args {
		quoted[i] = marked.ReplaceAllStringFunc(Quote(r.places.Replace(arg)), func(mark string) string {
			parts := marked.FindStringSubmatch(mark)
			if parts[2] == "" {
				return "${" + parts[1] + "}"
			}
			return "$" + parts[1] + "/"
		})
	}
	return strings.Join(quoted, " ")
}

// Source returns a file's language, path and flags, as `compile` and its like take them. Its path is
// the one given, or else the file's own.
func (r *Recital) Source(box *sandbox.Box, library *build.Library, s build.Source, at string) string {
	language := build.C
	if source.IsCXX(s.File.Name) {
		language = build.CXX
	}
	return r.Words(append([]string{string(language), cmp.Or(at, box.FilePath(s.File))}, library.SourceFlags(Tree, s)...)...)
}

// Quote makes one word for a shell script. It uses double quotes, in which variables can follow.
func Quote(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return `"` + escaper.Replace(word) + `"`
}
