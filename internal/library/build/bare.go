package build

import (
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"harrow/internal/library/source"
)

// maxBareSources keeps a large project whose build failed from being compiled by guesswork.
const maxBareSources = 1000

var (
	foreignPlatform = regexp.MustCompile(`(?i)(^|[/_.-])(win(32|64|dows|ce)?|msvc|darwin|macos|osx|android|vms|os2|amiga)[/_.-]`)
	ideProject      = regexp.MustCompile(`\.(vcx?proj|sln|ds[pw]|cbp|uvprojx?|ewp)$`)
	// implementationSwitch is how a library in a single header is told to emit its functions.
	implementationSwitch = regexp.MustCompile(`(?m)^\s*#\s*if(?:def\s+|\s+defined\s*\(?\s*)(\w+_IMPL(?:EMENTATION)?)\b`)
	defineLine           = regexp.MustCompile(`(?m)^\s*#\s*define\s+(\w+)`)
	cxxSyntax            = regexp.MustCompile(`(?m)^\s*(namespace\s+\w|template\s*<|class\s+\w+\s*[:{])`)
)

// ownFiles returns the sources and headers that, by their names, are the library's.
func (r *recording) ownFiles() (code, headers []string) {
	own := filter(r.sources, func(name string) bool {
		return below(r.recipe.Dir, name) && !source.InExerciseFolder(name) && !foreignPlatform.MatchString(name)
	})
	own = prefer(own, func(name string) bool {
		return !sideline.MatchString(name) && (source.IsCode(name) || source.IsHeader(name))
	})
	return filter(own, source.IsCode), filter(own, source.IsHeader)
}

// bareCompiles makes up the commands for a project without a build.
func (r *recording) bareCompiles() ([]compile, error) {
	code, headers := r.ownFiles()
	if len(code) > maxBareSources {
		return nil, r.fail(step{}, fmt.Sprintf("it has more than %d source files", maxBareSources))
	}
	pieces := r.includedBy(filter(code, func(name string) bool { return !source.IsExercise(name) }))
	code = filter(code, func(name string) bool { return !pieces[path.Base(name)] })
	implementations, err := r.implementHeaders(headers, filter(code, func(name string) bool { return !source.IsExercise(name) }))
	return r.makeUp(append(code, implementations...), headers), err
}

// makeUp returns commands for sources that no build has compiled.
func (r *recording) makeUp(code, headers []string) []compile {
	flags := r.bareSearchPath(headers)
	return collect(code, func(name string) compile {
		unit := Unit{File: name, WorkDir: r.path("."), Language: languageOf(name, C, ""), Flags: flags}
		if unit.Language == CXX {
			unit.Flags = append([]string{defaultStandard}, flags...)
		}
		unit.Flags = slices.Concat(unit.Flags, forLanguage(unit.Language, r.recipe.Flags))
		return compile{Unit: unit}
	})
}

// bareSearchPath lets every header be found, without letting one hide the system's.
func (r *recording) bareSearchPath(headers []string) []string {
	hides := map[string]bool{}
	for _, name := range headers {
		if _, err := os.Stat(path.Join("/usr/include", path.Base(name))); err == nil {
			hides[path.Dir(name)] = true
		}
	}
	// An IDE's folder may hold a config.h of its own, which must not be found before the project's.
	ide := map[string]bool{}
	for _, name := range r.sources {
		ide[path.Dir(name)] = ide[path.Dir(name)] || ideProject.MatchString(name)
	}
	for _, name := range filter(r.sources, source.IsCode) {
		delete(ide, path.Dir(name))
	}
	var flags []string
	for _, name := range prefer(headers, func(name string) bool { return !ide[path.Dir(name)] }) {
		if root, _, ok := cutInclude(name); ok {
			flags = append(flags, "-I"+r.path(root))
		}
		for _, folder := range []string{path.Dir(name), path.Dir(path.Dir(name))} {
			if hides[folder] {
				flags = append(flags, "-iquote"+r.path(folder))
			} else {
				flags = append(flags, "-I"+r.path(folder))
			}
		}
	}
	return unique(flags)
}

// implementHeaders writes the unit that the users of a single-header library would write,
// unless the project's own code is that unit.
func (r *recording) implementHeaders(headers, code []string) (units []string, err error) {
	defined := map[string]bool{}
	for _, name := range code {
		if text := r.text(name); !isProgram(text) {
			for _, macro := range captures(defineLine, text) {
				defined[macro] = true
			}
		}
	}
	for _, name := range headers {
		text := r.text(name)
		macro := implementationSwitch.FindStringSubmatch(text)
		if macro == nil || defined[macro[1]] {
			continue
		}
		language := C
		if needsCXX(name, text) {
			language = CXX
		}
		unit := path.Join(buildFolder, name+language.Extension())
		if err := r.Box.WriteFile(r.tree.Root().File(unit), fmt.Appendf(nil, "#include <stddef.h>\n#define %s\n#include \"%s\"\n", macro[1], r.path(name))); err != nil {
			return nil, err
		}
		units = append(units, unit)
	}
	return units, nil
}

// needsCXX reports whether a header is of no use to C. One that serves both says so with extern "C".
func needsCXX(name, text string) bool {
	return path.Ext(name) != ".h" || cxxSyntax.MatchString(text) && !strings.Contains(text, `extern "C"`)
}
