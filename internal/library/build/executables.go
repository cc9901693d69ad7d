package build

import (
	"path"
	"slices"
	"strings"

	"harrow/internal/library/source"
)

// Executable is a program of the project: a tool, an example or a test.
type Executable struct {
	Main  string   `json:"main"`            // the file that defines main, below Tree.Root
	Files []string `json:"files,omitempty"` // its other sources that are not the library's, as far as the build tells
	Flags []string `json:"flags,omitempty"` // its macros and search paths
	Link  []string `json:"link,omitempty"`  // system libraries
}

// EntrySymbol is what an Executable's main is called once it is linked with a harness.
const EntrySymbol = "harrow_program_main"

// renameMain frees the name for the harness's driver. In C++ the new name is not mangled, and the
// function may still end without a return, as only main may.
func renameMain(language Language) []string {
	if language != CXX {
		return []string{"-Dmain=" + EntrySymbol}
	}
	return []string{`-Dmain(...)=harrow_unused(); extern "C" __attribute__((no_sanitize("return"))) int ` + EntrySymbol + "(__VA_ARGS__)", "-fno-strict-return"}
}

func renamesMain(flag string) bool { return strings.Contains(flag, EntrySymbol) }

// Executable returns the program whose main is in a file. Of one that the build does not know, that is all there is to say.
func (l *Library) Executable(main string) Executable {
	if i := slices.IndexFunc(l.Executables, func(e Executable) bool { return e.Main == main }); i >= 0 {
		return l.Executables[i]
	}
	return Executable{Main: main}
}

// Parts returns what the program adds to the library, with helpers that it has turned out to need.
func (l *Library) Parts(e Executable, helpers []string) (sources []Source) {
	for _, name := range unique(slices.Concat([]string{e.Main}, e.Files, helpers)) {
		if slices.ContainsFunc(l.Units, func(u Unit) bool { return u.File == name }) {
			continue
		}
		s := Source{File: l.Tree.Root().File(name), Flags: e.Flags, Link: e.Link, Internal: true, Helper: name != e.Main}
		if name == e.Main {
			s.Flags = slices.Concat(e.Flags, renameMain(languageOf(name, C, "")))
		}
		sources = append(sources, s)
	}
	return sources
}

// findExecutables lists every file with a main, with what the build system or the recorded commands say of it.
func (r *recording) findExecutables(library []*object) {
	inLibrary := func(name string) bool {
		return slices.ContainsFunc(library, func(o *object) bool { return o.File == name })
	}
	pool := slices.Concat(library, filter(r.objects, func(o *object) bool { return !o.hasMain() && !inLibrary(o.File) }))
	for _, name := range r.sources {
		if !source.IsCode(name) || source.IsVendored(name) {
			continue
		}
		compiled := slices.IndexFunc(r.objects, func(o *object) bool { return o.File == name && o.hasMain() })
		if text := r.text(name); inLibrary(name) && (compiled < 0 || !r.lib.Program) || !isProgram(text) || source.DefinesEntry([]byte(text)) {
			continue
		}
		e := Executable{Main: name}
		if i := slices.IndexFunc(r.targets, func(t target) bool { return !t.library && slices.Contains(t.sources, name) }); i >= 0 {
			e.Files, e.Flags, e.Link = r.targets[i].sources, r.targets[i].flags, r.targets[i].link
		} else if compiled >= 0 {
			e.Files = collect(gather(r.objects[compiled:compiled+1], pool), func(o *object) string { return o.File })
			e.Flags, e.Link = r.objects[compiled].Flags, r.linked
		} else {
			e.Flags = r.nearHeaders(name)
		}
		e.Files = filter(e.Files, func(file string) bool { return file != name && !inLibrary(file) })
		e.Flags, e.Link = filter(e.Flags, shapesProgram), r.outside(e.Link)
		r.lib.Executables = append(r.lib.Executables, e)
	}
}

// nearHeaders guesses where a program that the build leaves off finds its headers.
func (r *recording) nearHeaders(main string) []string {
	const most = 16
	headers := filter(r.files, func(name string) bool { return source.IsHeader(name) && !source.IsVendored(name) })
	slices.SortStableFunc(headers, func(a, b string) int { return source.Distance(main, a) - source.Distance(main, b) })
	folders := unique(collect(headers, func(name string) string { return "-idirafter" + r.path(path.Dir(name)) }))
	return folders[:min(len(folders), most)]
}

// shapesProgram reports whether a flag says what a program's source means, and not how to optimize it.
func shapesProgram(flag string) bool {
	option, _ := searchPath(flag)
	return option != "" || isDefine(flag) && macroName(flag) != "NDEBUG" && !renamesMain(flag) || isStandard(flag) && newStandard.MatchString(flag)
}

// outside keeps the libraries that are the system's, and not built by the project.
func (r *recording) outside(libraries []string) []string {
	return unique(filter(libraries, func(library string) bool {
		if name, byName := strings.CutPrefix(library, "-l"); byName {
			return !slices.ContainsFunc(r.files, func(file string) bool { return strings.HasPrefix(path.Base(file), "lib"+name+".") })
		}
		_, inside := r.Box.Within("", library)
		return path.IsAbs(library) && libraryFile.MatchString(library) && !inside
	}))
}
