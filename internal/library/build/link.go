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

	"harrow/internal/base/progress"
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
	own, err := b.compileSources(ctx, lib, variant, i, sources, scratch)
	if err != nil {
		return err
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
	// AFL++ reads a bare @FILE itself, and some of its releases quote what follows -Xlinker.
	args := slices.Concat([]string{b.driver(i, own.language), "-o", b.Box.FilePath(program), "-Wl,--error-limit=0"}, i.link,
		[]string{"-Wl,@" + list.Name}, own.objects, lib.LinkWith(sources), []string{"-lm", "-pthread"})
	if i.compiler == "" || i.compiler != b.Tools.AFLLTO { // which names its linker itself
		args = append(args, "-fuse-ld=lld")
	}
	if slices.ContainsFunc(sources, func(s Source) bool { return s.Internal }) { // it may include a unit to reach its static functions
		args = append(args, "-Wl,--allow-multiple-definition")
	}
	result, err := b.runTool(ctx, sandbox.Command{
		Args: args, Env: i.env, WorkDir: b.Box.Path(scratch), Read: append(lib.Mounts(), scratch), Write: []sandbox.Dir{output},
	})
	switch {
	case err != nil:
		return err
	case undefinedName.MatchString(result.Output) || strings.Contains(result.Output, "error: duplicate symbol"):
		result.Output += own.helperErrors
		return newCompileError(result, b.Box.FilePath(sources[0].File))
	case !result.OK():
		return errors.New("linking failed: " + firstError(result))
	}
	return b.publish(program, out)
}

// LinkWith returns the system libraries that the library and the sources need.
func (l *Library) LinkWith(sources []Source) []string {
	link := slices.Clone(l.Link)
	for _, s := range sources {
		link = append(link, filter(s.Link, func(library string) bool { return !slices.Contains(link, library) })...)
	}
	return link
}

// compiledSources is what the sources add to a link.
type compiledSources struct {
	objects      []string // as the compiler's arguments
	language     Language // of the link
	helperErrors string   // which may be why a symbol is missing
}

func (b *Builder) compileSources(ctx context.Context, lib *Library, variant Variant, i instrumentation, sources []Source, into sandbox.Dir) (compiledSources, error) {
	mounts := unique(slices.Concat(lib.Mounts(), collect(sources, func(s Source) sandbox.Dir { return s.File.Dir })))
	c := &compiler{Builder: b, tree: lib.Tree, mounts: mounts}
	own := compiledSources{language: linkLanguage(lib.Units)}
	task := progress.Begin(ctx, "compiling "+printable(path.Base(sources[0].File.Name))+" for "+variant.purpose(), len(sources))
	defer task.End()
	for _, s := range sources {
		finish := task.Part(printable(path.Base(s.File.Name)))
		object, result, err := c.source(ctx, lib, variant, i, s, into)
		finish()
		switch {
		case err != nil:
			return own, err
		case !result.OK() && s.Helper:
			own.helperErrors += result.Output
			continue
		case !result.OK():
			return own, newCompileError(result, b.Box.FilePath(sources[0].File))
		case s.Helper:
			own.objects = append(own.objects, "-Wl,--start-lib", b.Box.FilePath(object), "-Wl,--end-lib")
		case s.First:
			own.objects = slices.Insert(own.objects, 0, b.Box.FilePath(object))
		default:
			own.objects = append(own.objects, b.Box.FilePath(object))
		}
		if source.IsCXX(s.File.Name) {
			own.language = CXX
		}
	}
	return own, nil
}

func (b *Builder) sourceJob(lib *Library, variant Variant, i instrumentation, s Source) job {
	switch {
	case s.Plain && variant != Memory: // which must see every write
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
	if s.OwnMain || s.Helper {
		flags = append(flags, "-Dmain=harrow_harness_main")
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
