package export

import (
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"harrow/internal/base/hint"
	"harrow/internal/base/sandbox"
	"harrow/internal/library/build"
	"harrow/internal/library/built"
	"harrow/internal/state/workspace"
)

// script is a recorded build as shell words, for build.sh.
type script struct {
	Name                        string
	BuildDir, PlainCC, PlainCXX string
	Steps, Stubs, Fuzzers       []string
	Groups                      []group
	Link, Libraries             string

	places *strings.Replacer
}

// group is a run of units that are compiled alike.
type group struct {
	Dir, Flags string
	Units      []string
}

// Marks stand for build.sh's variables while a word is quoted. No argument can hold a NUL.
const (
	treeMark = "\x00tree\x00"
	workMark = "\x00WORK\x00"
	hereMark = "\x00here\x00"
)

var jobsOption = regexp.MustCompile(`^-j\d+$`)

func newScript(ws *workspace.Workspace, library *build.Library, all []item) (*script, error) {
	root, work := library.Tree.Root(), library.Tree.Work
	s := &script{Name: targetName(ws.Name), places: strings.NewReplacer(
		ws.Box.Path(root), treeMark, ws.Box.Path(work), workMark,
		ws.Box.Host(root), treeMark, ws.Box.Host(work), workMark, // as a build without the sandbox recorded them
	)}
	s.BuildDir = s.words(path.Join(treeMark, library.Recipe.Dir))
	s.PlainCC = s.words(strings.Join(append([]string{"clang"}, library.Recipe.Flags...), " "))
	s.PlainCXX = s.words(strings.Join(append([]string{"clang++"}, library.Recipe.Flags...), " "))
	for _, step := range library.Steps {
		if i := slices.IndexFunc(step, jobsOption.MatchString); i >= 0 {
			s.Steps = append(s.Steps, strings.TrimSpace(s.words(step[:i]...)+` -j"$(nproc)" `+s.words(step[i+1:]...)))
		} else {
			s.Steps = append(s.Steps, s.words(step...))
		}
	}
	for _, unit := range library.Units {
		s.addUnit(unit)
	}

	added := addedLibraries(library)
	link := slices.DeleteFunc(slices.Clone(library.Link), func(arg string) bool { return arg == "-lm" || slices.Contains(added, arg) })
	if slices.ContainsFunc(all, item.adopted) { // it may include a unit to reach its static functions
		link = append(link, "-Wl,--allow-multiple-definition")
	}
	s.Link, s.Libraries = s.words(link...), s.words(added...)
	for _, it := range all {
		s.addFuzzer(library, it)
	}
	return s, s.addStubs(ws, library)
}

// addedLibraries lists the system libraries that do not come with the C library.
func addedLibraries(library *build.Library) []string {
	return slices.DeleteFunc(slices.Clone(library.Link), func(arg string) bool {
		isFile := path.IsAbs(arg) && strings.HasPrefix(path.Base(arg), "lib")
		return !isFile && !strings.HasPrefix(arg, "-l") || slices.Contains([]string{"-lm", "-lpthread", "-ldl", "-lrt"}, arg)
	})
}

func (s *script) addUnit(unit build.Unit) {
	g := group{Dir: s.words(unit.WorkDir), Flags: s.words(unit.Flags...)}
	if n := len(s.Groups); n == 0 || s.Groups[n-1].Dir != g.Dir || s.Groups[n-1].Flags != g.Flags {
		s.Groups = append(s.Groups, g)
	}
	last := &s.Groups[len(s.Groups)-1]
	last.Units = append(last.Units, s.words(string(unit.Language), unit.File))
}

func (s *script) addFuzzer(library *build.Library, it item) {
	name := it.Name + it.revision.Language.Extension()
	source := build.Source{File: sandbox.File{Name: name}, Flags: it.revision.Flags, Internal: it.adopted()}
	file := path.Join(hereMark, name)
	if it.adopted() {
		file = path.Join(treeMark, it.revision.File)
	}
	s.Fuzzers = append(s.Fuzzers, s.words(append([]string{it.Name, string(it.revision.Language), file}, library.SourceFlags(treeMark, source)...)...))
}

// addStubs repeats the files that Harrow wrote itself: the headers as users spell them, and
// the unit of a library that is one header.
func (s *script) addStubs(ws *workspace.Workspace, library *build.Library) error {
	root, work := library.Tree.Root(), library.Tree.Work
	if _, err := os.Stat(ws.Box.Host(root)); err != nil {
		return hint.Wrap(fmt.Errorf("the build of %s is gone", ws.Name), "`harrow recheck` builds it again")
	}
	var stubs []sandbox.File
	for _, folder := range library.IncludeDirs {
		if name, ok := strings.CutPrefix(s.places.Replace(folder), workMark+"/"); ok {
			entries, err := ws.Box.Files(work, name)
			if err != nil {
				return err
			}
			stubs = append(stubs, sandbox.FilesOf(entries)...)
		}
	}
	for _, unit := range library.Units {
		if library.Recipe.System == build.Bare && !ws.Box.Exists(library.Tree.Source.File(unit.File)) {
			stubs = append(stubs, root.File(unit.File))
		}
	}
	for _, file := range stubs {
		text, err := ws.Box.ReadFile(file, built.MaxSourceFile)
		if err != nil {
			return err
		}
		s.Stubs = append(s.Stubs, s.words(append([]string{ws.Box.FilePath(file)}, strings.Split(strings.TrimSpace(string(text)), "\n")...)...))
	}
	slices.Sort(s.Stubs)
	s.Stubs = slices.Compact(s.Stubs) // include folders may lie in one another
	return nil
}

var (
	plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)
	marked    = regexp.MustCompile("\x00(tree|WORK|here)\x00(/?)")
	escaper   = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`")
)

// words quotes arguments for the shell, with the workspace's folders as variables.
func (s *script) words(args ...string) string {
	quoted := make([]string, len(args))
	for i, arg := range args {
		quoted[i] = marked.ReplaceAllStringFunc(quote(s.places.Replace(arg)), func(mark string) string {
			parts := marked.FindStringSubmatch(mark)
			if parts[2] == "" {
				return "${" + parts[1] + "}"
			}
			return "$" + parts[1] + "/"
		})
	}
	return strings.Join(quoted, " ")
}

// quote makes one word for a shell script. It uses double quotes, in which variables can follow.
func quote(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return `"` + escaper.Replace(word) + `"`
}
