package source

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// IsCode reports whether the name is that of a C or C++ translation unit.
func IsCode(name string) bool { return path.Ext(name) == ".c" || IsCXX(name) }

// IsCXX reports whether the name is that of a C++ translation unit.
func IsCXX(name string) bool {
	return slices.Contains([]string{".cc", ".cpp", ".cxx", ".c++", ".cp", ".C", ".CPP"}, path.Ext(name))
}

// IsHeader reports whether the name is that of a C or C++ header.
func IsHeader(name string) bool {
	return slices.Contains([]string{".h", ".hh", ".hpp", ".hxx", ".h++", ".H"}, path.Ext(name))
}

// Stem is the file's name without its folder and last extension.
func Stem(name string) string { return strings.TrimSuffix(path.Base(name), path.Ext(name)) }

const exercise = `(unit|self|g)?test(s|ing|suites?|bed|data|cases?)?|examples?|samples?|demos?|bench(marks?)?|` +
	`(oss-?)?fuzz(ers?|ing)?|harness(es)?|regress(ions?)?`

var (
	exerciseFolder = regexp.MustCompile(`(?i)(^|[/_.-])(` + exercise + `|docs?|tutorials?|googletest|googlemock|gmock|catch2?|doctest)\d*([_.-][^/]*)?/`)
	exerciseFile   = regexp.MustCompile(`(?i)^(test|example|bench|fuzz)|^demos?[_.-]|(^|[_.-])(` + exercise + `)\d*$|[^ae]tests?\d*$`)
	vendoredFolder = regexp.MustCompile(`(?i)(^|/)(third[_-]?party|3rd[_-]?party|vendor(ed)?|extern(als?)?|_?deps|dependencies|subprojects|submodules|bundled)/`)
)

// InExerciseFolder reports whether the file lies among tests, examples, benchmarks or harnesses.
func InExerciseFolder(name string) bool { return exerciseFolder.MatchString(name) }

// IsExercise reports whether the file's folder or name says that it uses the library
// rather than being part of it.
func IsExercise(name string) bool {
	return InExerciseFolder(name) || exerciseFile.MatchString(Stem(name))
}

// IsVendored reports whether the file's folder says that it is another project's.
func IsVendored(name string) bool { return vendoredFolder.MatchString(name) }

var exampleName = regexp.MustCompile(`(?i)example|sample|demo`)

// IsExample reports whether the file's folder or name says that it shows how the library is used.
func IsExample(name string) bool { return exampleName.MatchString(name) }

// Distance counts the steps between two files' folders.
func Distance(a, b string) int {
	from, to := strings.Split("/"+path.Dir(a), "/"), strings.Split("/"+path.Dir(b), "/")
	for len(from) > 0 && len(to) > 0 && from[0] == to[0] {
		from, to = from[1:], to[1:]
	}
	return len(from) + len(to)
}
