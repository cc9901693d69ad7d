package build

import (
	"cmp"
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"harrow/internal/base/ctext"
	"harrow/internal/base/sandbox"
	"harrow/internal/library/source"
)

const flagsCure = "install what it needs, or add to build.flags in harrow.yaml"

// omit notes why a file is left out. The first reason stands.
func (r *recording) omit(o Omission) {
	if o.Reason = printable(o.Reason); !slices.ContainsFunc(r.lib.Omissions, func(other Omission) bool { return other.File == o.File }) {
		r.lib.Omissions = append(r.lib.Omissions, o)
	}
}

// accountForSources gives a reason for each source that could be the library's and is no unit.
func (r *recording) accountForSources(ctx context.Context, compiles []compile, chosen []*object) (err error) {
	inLibrary, libraryFolders := maps.Clone(r.parts), map[string]bool{}
	for _, o := range chosen {
		inLibrary[o.File], libraryFolders[path.Dir(o.File)] = true, true
	}
	absent := filter(unique(slices.Concat(filter(r.sources, source.IsCode), r.intended, collect(compiles, compile.name))),
		func(name string) bool { return !inLibrary[name] })
	programFolders := map[string]bool{}
	absent = filter(absent, func(name string) bool {
		program := !slices.Contains(r.intended, name) && isProgram(r.text(name))
		programFolders[path.Dir(name)] = programFolders[path.Dir(name)] || program
		return !program
	})
	r.omitUngenerated()
	if r.broken && r.recipe.System == Script {
		r.omitFailed(FailedScript, "", "failed")
	}
	switches := r.switches()
	unreached := sync.OnceValues(func() (func(string) bool, error) { return r.unreached(ctx, libraryFolders) })
	for _, name := range absent {
		tries := filter(compiles, func(c compile) bool { return c.File == name })
		intended, folder := slices.Contains(r.intended, name), path.Dir(name)
		failed := len(tries) > 0 && !slices.ContainsFunc(tries, func(c compile) bool { return !c.failed })
		switch {
		case !intended && (source.IsExercise(name) || len(tries) == 0 && slices.Contains(r.ofPrograms, name) || !libraryFolders[folder] && (isAside(name) || programFolders[folder])):
		case failed:
			o := Omission{Kind: UnbuiltSource, File: name, Cure: flagsCure}
			if r.intended != nil || libraryFolders[folder] || r.lib.Guessed() || r.headersOnly {
				o.Kind = FailedUnit
			}
			if o.Reason, err = r.whyNot(ctx, tries[0]); err != nil {
				return err
			}
			r.omit(o)
		case intended && len(tries) == 0:
			r.omitFailed(FailedUnit, name, "was never compiled")
		case len(tries) > 0:
			r.omit(Omission{Kind: UnbuiltSource, File: name, Reason: r.whyUnused(name, chosen)})
		case r.broken && r.intended == nil && !slices.ContainsFunc(switches, func(g guard) bool { return g.covers(name) }):
			if wanted, err := unreached(); err != nil {
				return err
			} else if wanted(name) {
				r.omitFailed(FailedUnit, name, "was never compiled")
				continue
			}
			fallthrough
		default:
			r.omitUnbuilt(name, switches)
		}
	}
	return nil
}

// omitFailed notes what the build's failure has cost, with the build's error.
func (r *recording) omitFailed(kind OmissionKind, name, what string) {
	found := diagnose(r.failed.Output, r.Network)
	r.omit(Omission{Kind: kind, File: name, Reason: what + ": " + cmp.Or(found.cause, complaint(r.failed)),
		Cure: strings.TrimPrefix(printable(found.cure)+"; see "+r.Box.HostFile(r.logFile()), "; ")})
}

// unreached returns a test of whether a build that failed may have been going to compile a source.
// That holds of any, unless make can list what it has left to do: a failed manual costs no code.
func (r *recording) unreached(ctx context.Context, libraryFolders map[string]bool) (func(name string) bool, error) {
	all := func(string) bool { return true }
	if r.recipe.System != Make && r.recipe.System != Autotools {
		return all, nil
	}
	rest, err := r.rehearse(ctx, "--no-print-directory")
	if err != nil || !rest.OK() {
		return all, err
	}
	words := wordsOf(rest.Output)
	return func(name string) bool {
		return slices.ContainsFunc(words, func(word string) bool {
			named, _ := path.Match(path.Base(word), path.Base(name)) // what is no pattern names nothing
			// A rehearsal does not follow a plain `make -C folder`.
			folder := path.Join(r.recipe.Dir, word)
			return named && source.IsCode(word) ||
				r.recipe.System == Make && !libraryFolders[path.Dir(name)] && folder != r.recipe.Dir && below(folder, name)
		})
	}, nil
}

var commandWord = regexp.MustCompile("[^\\s'\"`;=()<>|&]+")

// wordsOf returns whatever could name a file in some commands.
func wordsOf(commands string) []string { return unique(commandWord.FindAllString(commands, -1)) }

// ungenerated is make or Ninja giving up on a source or a library.
var ungenerated = regexp.MustCompile(`(?m)(?:\*\*\* \[(?:.*: )?|^FAILED: )(\S+\.(?:c|cc|cpp|cxx|a|la))(?:\] Error| *$)`)

// omitUngenerated notes the sources and libraries that the build failed to make.
func (r *recording) omitUngenerated() {
	for _, printed := range captures(ungenerated, r.failed.Output) {
		name, _ := r.lib.Relative(r.Box, printed)
		if !source.IsExercise(name) && !isAside(name) {
			r.omitFailed(FailedUnit, name, "could not be made")
		}
	}
}

// isProgram reports whether the code defines main, or is a harness.
func isProgram(text string) bool {
	return strings.Contains(text, "LLVMFuzzerTestOneInput") || mainDefinition.MatchString(text) && mainDefinition.MatchString(ctext.Code(text))
}

// whyNot compiles a unit that failed once more, since the build's output does not say which error is whose.
func (r *recording) whyNot(ctx context.Context, c compile) (string, error) {
	result, err := r.tool(ctx, sandbox.Command{Args: r.compileCommand(c, r.Box.FilePath(r.scratch.File("failed.o"))), WorkDir: c.WorkDir})
	if result.OK() {
		return "did not compile in the project's build", err
	}
	return "does not compile: " + errorOf(result), err
}

// errorOf returns a compiler's first error with its place.
func errorOf(result sandbox.Result) string {
	for line := range strings.Lines(result.Output) {
		if match := diagnostic.FindStringSubmatch(line); match != nil && match[3] == "error" {
			return path.Base(match[1]) + ":" + match[2] + ": " + strings.TrimSpace(line[len(match[0]):])
		}
	}
	return firstError(result)
}

// whyUnused explains a source that compiled.
func (r *recording) whyUnused(name string, chosen []*object) string {
	own := r.objects[slices.IndexFunc(r.objects, func(o *object) bool { return o.File == name })]
	if len(own.strong) == 0 {
		return "defines nothing as it is configured"
	}
	for _, o := range chosen {
		if i := slices.IndexFunc(own.strong, func(symbol string) bool { return slices.Contains(o.strong, symbol) }); i >= 0 {
			return "defines " + own.strong[i] + ", as does " + o.File
		}
	}
	return "is compiled, but not into the library"
}

// omitUnbuilt notes a source that no compiler was given, and the option that would change that.
func (r *recording) omitUnbuilt(name string, switches []guard) {
	i := slices.IndexFunc(switches, func(g guard) bool { return g.covers(name) })
	switch {
	case i >= 0:
		g := switches[i]
		cure := "add " + g.argument + " to build.options in harrow.yaml"
		r.omit(Omission{Kind: UnbuiltSource, File: name, Option: g.name, Reason: "is behind the option " + g.name, Cure: cure})
		at := slices.IndexFunc(r.lib.Omissions, func(o Omission) bool { return o.Kind == OptionOff && o.Option == g.name })
		if at < 0 {
			r.lib.Omissions = append(r.lib.Omissions, Omission{Kind: OptionOff, File: g.file, Option: g.name, Reason: "would add " + printable(name), Cure: cure})
		} else {
			r.lib.Omissions[at].Reason = strings.TrimSuffix(r.lib.Omissions[at].Reason, " and more") + " and more"
		}
	case r.lib.Guessed():
		r.omit(Omission{Kind: UnbuiltSource, File: name, Reason: "was not tried: its name says that it is for another system or purpose",
			Cure: "compile it with build.commands in harrow.yaml"})
	default:
		r.omit(Omission{Kind: UnbuiltSource, File: name, Reason: "is not in the library that the " + string(r.recipe.System) + " build makes here"})
	}
}

// readBy returns the files of the tree that the objects' sources include.
func (r *recording) readBy(objects []*object) map[string]bool {
	read := map[string]bool{}
	for _, o := range objects {
		for line := range strings.Lines(o.includes) {
			if name, ok := r.Box.Within(r.tree.Root(), absolute(o.WorkDir, strings.TrimSuffix(line, "\n"))); ok {
				read[name] = true
			}
		}
	}
	return read
}

// sortOmissions puts first what makes a run incomplete, and then what a user can turn on.
func sortOmissions(omissions []Omission) {
	slices.SortStableFunc(omissions, func(a, b Omission) int {
		return cmp.Or(falseFirst(!a.Incomplete(), !b.Incomplete()), falseFirst(a.Kind != OptionOff, b.Kind != OptionOff), cmp.Compare(a.File, b.File))
	})
}
