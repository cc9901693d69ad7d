package build

import (
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"harrow/internal/base/sandbox"
	"harrow/internal/library/source"
)

// CompileError is a fault in the sources given to Link.
type CompileError struct {
	Log       string   `json:"log"`
	Lines     []int    `json:"lines,omitempty"`     // of the first source, ascending
	Undefined []string `json:"undefined,omitempty"` // demangled symbols
}

func (e *CompileError) Error() string {
	return "the harness does not build: " + firstError(sandbox.Result{Output: e.Log})
}

// Link builds the sources and the whole library into the program out, which appears complete
// or not at all. A fault in the sources is a *CompileError.
func (b *Builder) Link(ctx context.Context, lib *Library, variant Variant, sources []Source, out sandbox.File) (err error) {
	i, err := b.instrumentation(variant)
	if err != nil {
		return err
	}
	scratch, err := b.Box.Scratch("link")
	if err != nil {
		return err
	}
	defer b.Box.Discard(scratch, &err)

	// The sources come first, so that a faulty one does not wait for the library.
	mounts := unique(slices.Concat(lib.Mounts(), collect(sources, func(s Source) sandbox.Dir { return s.File.Dir })))
	c := &compiler{Builder: b, tree: lib.Tree, mounts: mounts}
	language := linkLanguage(lib.Units)
	var own []sandbox.File
	for _, s := range sources {
		object, result, err := c.object(ctx, scratch, b.sourceJob(lib, variant, i, s))
		if err != nil {
			return err
		}
		if !result.OK() {
			return newCompileError(result, b.Box.FilePath(sources[0].File))
		}
		if own = append(own, object); source.IsCXX(s.File.Name) {
			language = CXX
		}
	}
	objects, err := b.libraryObjects(ctx, lib, variant, i)
	if err != nil {
		return err
	}

	// Of an inline function the linker keeps the first copy, which must be the library's: it is the one counted.
	output, err := b.Box.Scratch("program")
	if err != nil {
		return err
	}
	defer b.Box.Discard(output, &err)
	list, program := scratch.File("objects"), output.File("program")
	if err := b.Box.WriteFile(list, responseFile(collect(objects, b.Box.FilePath))); err != nil {
		return err
	}
	args := slices.Concat([]string{b.driver(i, language), "-o", b.Box.FilePath(program), "-Wl,--error-limit=0"}, i.link,
		[]string{"-Xlinker", "@" + b.Box.FilePath(list)}, collect(own, b.Box.FilePath), lib.Link, []string{"-lm", "-pthread"})
	if i.compiler == "" || i.compiler != b.Tools.AFLLTO { // which names its linker itself
		args = append(args, "-fuse-ld=lld")
	}
	if slices.ContainsFunc(sources, func(s Source) bool { return s.Internal }) { // it may include a unit to reach its static functions
		args = append(args, "-Wl,--allow-multiple-definition")
	}
	result, err := b.runTool(ctx, sandbox.Command{Args: args, Env: i.env, Read: append(lib.Mounts(), scratch), Write: []sandbox.Dir{output}})
	switch {
	case err != nil:
		return err
	case undefinedName.MatchString(result.Output) || strings.Contains(result.Output, "error: duplicate symbol"):
		return newCompileError(result, b.Box.FilePath(sources[0].File))
	case !result.OK():
		return errors.New("linking failed: " + firstError(result))
	}
	return b.publish(program, out)
}

func (b *Builder) sourceJob(lib *Library, variant Variant, i instrumentation, s Source) job {
	switch {
	case s.Plain:
		i = uninstrumented("-O2")
	case variant == Coverage && len(lib.Units) > 0:
		// Only the library is counted, unless it is all headers and so has no code outside the harness.
		i = uninstrumented("-O0")
	}
	root := b.Box.Path(lib.Tree.Root())
	flags := append([]string{"-Wno-everything", "-ferror-limit=0", "-fno-color-diagnostics"}, lib.SourceFlags(root, s)...)
	return b.job(i, languageOf(s.File.Name, C, ""), b.Box.FilePath(s.File), root, flags)
}

// SourceFlags returns the options that compile a source against the library, whose tree
// commands see at root.
func (l *Library) SourceFlags(root string, s Source) []string {
	flags := []string{defaultStandard}
	if !s.Plain {
		flags = slices.Concat(flags, l.Flags, includeOptions(l.IncludeDirs))
		for _, unit := range l.Units {
			flags = unique(append(flags, filter(unit.Flags, layoutFlag.MatchString)...))
		}
	}
	if s.Internal {
		folders := collect(l.Units, func(u Unit) string { return "-iquote" + path.Join(root, path.Dir(u.File)) })
		flags = slices.Concat(flags, privateFlags(l.Units), unique(folders), []string{"-idirafter" + root})
	} else {
		flags = append(flags, "-Werror=implicit-function-declaration") // its result would be cut to an int
	}
	return forLanguage(languageOf(s.File.Name, C, ""), append(flags, s.Flags...))
}

var (
	diagnostic = regexp.MustCompile(`^(.+?):(\d+):\d+: (?:fatal )?(error|warning|note): `)
	reference  = regexp.MustCompile(`^>>> referenced by .*\((.+):(\d+)\)$`)
)

// newCompileError reads clang's or lld's complaints about the file.
func newCompileError(result sandbox.Result, file string) *CompileError {
	e := &CompileError{Log: result.Output, Undefined: unique(captures(undefinedName, result.Output))}
	if result.Breach.Limit != "" {
		e.Log = fmt.Sprintf("error: the compiler was stopped: %s\n%s", result.Breach, e.Log)
	}
	blame := func(line string) {
		if n, err := strconv.Atoi(line); err == nil {
			e.Lines = append(e.Lines, n)
		}
	}
	elsewhere := false // the last error lies in a header, and a note will say which line led there
	for line := range strings.SplitSeq(result.Output, "\n") {
		if match := reference.FindStringSubmatch(line); match != nil && match[1] == file {
			blame(match[2])
		}
		switch match := diagnostic.FindStringSubmatch(line); {
		case match == nil:
		case match[1] == file && (match[3] == "error" || match[3] == "note" && elsewhere):
			blame(match[2])
			elsewhere = false
		case match[3] != "note":
			elsewhere = match[3] == "error"
		}
	}
	slices.Sort(e.Lines)
	e.Lines = slices.Compact(e.Lines)
	return e
}

// firstError is the one line that best says why a compiler or linker failed.
func firstError(result sandbox.Result) string {
	if result.Breach.Limit != "" {
		return result.Breach.String()
	}
	if _, after, ok := strings.Cut(result.Output, "error: "); ok {
		return printable(firstLine(after))
	}
	return printable(result.Tail(1))
}
