package build

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"harrow/internal/base/sandbox"
	"harrow/internal/library/source"
)

var (
	// librarySetting matches the lines where builds keep their dependencies. A static library is
	// never linked, so the shims may not have seen them.
	librarySetting = regexp.MustCompile(`(?m)^\s*(?:Libs(?:\.private)?:|\w*(?:LIBS|LIBADD|LDADD|LDFLAGS)\s*[+:?]?=|dependency_libs=|\w+:FILEPATH=)(.*)`)
	missingLibrary = regexp.MustCompile(`unable to find library (-l\S+)`)
	undefinedName  = regexp.MustCompile(`error: undefined (?:hidden |protected )?symbol: (.+)`)
)

// findSystemLibraries proves that the objects link, with as few libraries as it takes. It
// returns them less the few that cannot be linked, which a user's program would leave in the archive.
func (r *recording) findSystemLibraries(ctx context.Context, objects []*object) ([]*object, error) {
	r.lib.Link = r.recipe.Link
	if len(objects) == 0 {
		return nil, nil
	}
	done, err := r.trialLink(ctx, objects, nil)
	if err != nil || done.OK() {
		return objects, err
	}
	libraries := []string{"-lm"}
	if done, err = r.trialLink(ctx, objects, libraries); err == nil && !done.OK() {
		if objects, libraries, err = r.searchLibraries(ctx, objects); err == nil {
			libraries, err = r.dropUnneeded(ctx, objects, libraries)
		}
	}
	r.lib.Link = slices.Concat(r.recipe.Link, libraries)
	return objects, err
}

func (r *recording) searchLibraries(ctx context.Context, all []*object) (objects []*object, libraries []string, err error) {
	objects, libraries = all, r.candidateLibraries(all)
	var first step
	for {
		done, err := r.trialLink(ctx, objects, libraries)
		if err != nil || done.OK() {
			return objects, libraries, err
		}
		absent := captures(missingLibrary, done.Output)
		if present := filter(libraries, func(l string) bool { return !slices.Contains(absent, l) }); len(present) < len(libraries) {
			libraries = present
			continue
		}
		if first.command == "" {
			first = done
		}
		undefined := captures(undefinedName, done.Output)
		whole := filter(objects, func(o *object) bool {
			return !slices.ContainsFunc(o.undefined, func(name string) bool { return slices.Contains(undefined, name) })
		})
		if len(whole) == len(objects) || !few(len(all)-len(whole), len(all)) {
			if r.failed.command != "" && diagnose(r.failed.Output, r.Network).cause != "" {
				first = r.failed // the link fails because the build did
			}
			return nil, nil, r.fail(first, "the library does not link")
		}
		for _, o := range objects {
			if i := slices.IndexFunc(o.undefined, func(name string) bool { return slices.Contains(undefined, name) }); i >= 0 {
				r.omit(Omission{Kind: UnlinkedUnit, File: o.File, Reason: "needs " + demangle.Filter(o.undefined[i]) + ", which nothing defines",
					Cure: "name the system library that has it under build.link in harrow.yaml"})
			}
		}
		objects = whole
	}
}

func (r *recording) dropUnneeded(ctx context.Context, objects []*object, libraries []string) ([]string, error) {
	for i := len(libraries) - 1; i >= 0; i-- {
		without := slices.Delete(slices.Clone(libraries), i, i+1)
		done, err := r.trialLink(ctx, objects, without)
		if err != nil {
			return nil, err
		}
		if done.OK() {
			libraries = without
		}
	}
	return libraries, nil
}

// candidateLibraries lists what the build mentions, then what the names of included headers suggest.
func (r *recording) candidateLibraries(objects []*object) []string {
	mentioned := slices.Clone(r.linked)
	own := map[string]bool{}
	for _, name := range slices.Concat(r.installed, r.files) {
		base := path.Base(name)
		if ext := path.Ext(name); ext == ".pc" || ext == ".la" || base == "CMakeCache.txt" || slices.Contains(makefiles, base) {
			for _, setting := range captures(librarySetting, r.text(name)) {
				mentioned = append(mentioned, strings.Fields(strings.ReplaceAll(setting, "'", ""))...)
			}
		}
		if libraryFile.MatchString(name) || source.IsHeader(name) { // the system may have another copy of this very project
			own[libraryOption(base)] = true
		}
	}
	mentioned = filter(mentioned, func(arg string) bool {
		_, inside := r.Box.Within("", strings.TrimPrefix(arg, "-L"))
		return systemLibrary.MatchString(arg) && !inside && !strings.Contains(arg, "$")
	})
	guessed := []string{"-lm", "-lpthread", "-ldl", "-lrt", "-latomic"}
	for _, o := range objects {
		for _, header := range captures(includeLine, r.text(o.File)) {
			first, _, _ := strings.Cut(header, "/")
			guessed = append(guessed, libraryOption(first))
		}
	}
	return unique(append(mentioned, filter(guessed, func(option string) bool { return !own[option] && option != "-l" })...))
}

// libraryOption turns libfoo.so.1, foolib.h or foo.h into -lfoo.
func libraryOption(name string) string {
	stem, _, _ := strings.Cut(name, ".")
	return "-l" + strings.TrimSuffix(strings.TrimPrefix(stem, "lib"), "lib")
}

// trialLink links the objects into a program that is never run, and so needs no main.
func (r *recording) trialLink(ctx context.Context, objects []*object, libraries []string) (step, error) {
	list := r.scratch.File("objects")
	if err := r.Box.WriteFile(list, responseFile(collect(objects, func(o *object) string { return o.output }))); err != nil {
		return step{}, err
	}
	args := []string{r.plainCompiler(linkLanguage(collect(objects, func(o *object) Unit { return o.Unit }))),
		"-fuse-ld=lld", "-Wl,--error-limit=0,--no-demangle", "-o", r.Box.FilePath(r.scratch.File("trial")), "@" + r.Box.FilePath(list)}
	if !slices.ContainsFunc(objects, (*object).hasMain) {
		args = append(args, "-Wl,--defsym=main=0")
	}
	args = slices.Concat(args, r.recipe.Link, libraries)
	result, err := r.tool(ctx, sandbox.Command{Args: args})
	return r.note(args, result), err
}

func linkLanguage(units []Unit) Language {
	if slices.ContainsFunc(units, func(u Unit) bool { return u.Language == CXX }) {
		return CXX
	}
	return C
}

// responseFile lists arguments as clang and lld read them from @FILE.
func responseFile(args []string) []byte {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	return []byte(strings.Join(collect(args, func(arg string) string { return `"` + escape.Replace(arg) + `"` }), "\n"))
}
