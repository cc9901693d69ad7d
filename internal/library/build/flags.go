package build

import (
	"regexp"
	"slices"
	"strings"
)

// defaultStandard is the C++ of harnesses, unless the library needs another.
const defaultStandard = "-std=gnu++17"

var (
	// buildersMacro matches macros that tell a header that it is compiled into the library.
	buildersMacro = regexp.MustCompile(`(?i)EXPORT|BUILD|COMPIL|INTERNAL|PRIVATE|IMPLEMENT|INSIDE|DLL|SHARED|^HAVE_CONFIG_H$|^PIC$`)
	// layoutMacro matches macros that change the system's types.
	layoutMacro = regexp.MustCompile(`^(_FILE_OFFSET_BITS|_TIME_BITS|_GLIBCXX_USE_CXX11_ABI)$`)
	// layoutFlag matches options on which a program and its libraries must agree.
	layoutFlag  = regexp.MustCompile(`^-(fno-rtti|fshort-enums|fshort-wchar|fpack-struct.*)$`)
	newStandard = regexp.MustCompile(`\+\+2`)
)

func isDefine(flag string) bool   { return strings.HasPrefix(flag, "-D") }
func isStandard(flag string) bool { return strings.HasPrefix(flag, "-std=") }

func macroName(define string) string {
	name, _, _ := strings.Cut(define[len("-D"):], "=")
	return name
}

// shapesInterface reports whether users must share a -D option, given the words of the public headers.
func shapesInterface(define string, words map[string]bool) bool {
	name := macroName(define)
	return layoutMacro.MatchString(name) || words[name] && !buildersMacro.MatchString(name)
}

// privateFlags returns the search paths and macros of all units, with one value for each macro.
func privateFlags(units []Unit) (flags []string) {
	seen := map[string]bool{"NDEBUG": true}
	for _, unit := range units {
		for _, flag := range unit.Flags {
			if option, _ := searchPath(flag); option != "" {
				flags = append(flags, flag)
			} else if isDefine(flag) && !renamesMain(flag) && !seen[macroName(flag)] {
				seen[macroName(flag)] = true
				flags = append(flags, flag)
			}
		}
	}
	return unique(flags)
}

// includeFolders returns the folders that the flags search for <headers>.
func includeFolders(flags []string) (folders []string) {
	for _, flag := range flags {
		if option, folder := searchPath(flag); option == "-I" || option == "-isystem" {
			folders = append(folders, folder)
		}
	}
	return folders
}

func includeOptions(folders []string) []string {
	return collect(folders, func(folder string) string { return "-I" + folder })
}

// standards lists the -std options to try on headers. C gets none: its headers work under the
// default, and harnesses are not written in C89.
func standards(language Language, units []Unit) [][]string {
	if language == C {
		return [][]string{nil}
	}
	own := "-std=gnu++14"
	if len(units) == 0 {
		own = "-std=gnu++20"
	}
	for _, unit := range units {
		if given := filter(unit.Flags, isStandard); unit.Language == CXX && len(given) > 0 {
			own = given[len(given)-1]
		}
	}
	if own == defaultStandard || len(units) > 0 && newStandard.MatchString(own) {
		return [][]string{{own}}
	}
	return [][]string{{defaultStandard}, {own}}
}

// forLanguage drops the -std options of the other language, which clang refuses.
func forLanguage(language Language, flags []string) []string {
	return slices.DeleteFunc(slices.Clone(flags), func(flag string) bool {
		return isStandard(flag) && strings.Contains(flag, "++") != (language == CXX)
	})
}
