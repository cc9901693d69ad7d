package build

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"harrow/internal/library/source"
)

// invocation is one call of a shim.
type invocation struct {
	failed   bool
	language Language // of the driver that was called
	workDir  string
	args     []string
}

// parseRecords reads what shims wrote. A record that was cut short is left out.
func parseRecords(data string) (calls []invocation) {
	const head = 4 // the number of arguments, the status, the language, the folder
	fields := strings.Split(data, "\x00")
	for len(fields) > head {
		n, err := strconv.Atoi(fields[0])
		if err != nil || n < 0 || n >= len(fields)-head {
			break
		}
		calls = append(calls, invocation{fields[1] != "0", Language(fields[2]), fields[3], fields[head : head+n]})
		fields = fields[head+n:]
	}
	return calls
}

var (
	// pathOptions take a path, as the next argument or joined.
	pathOptions = []string{"-I", "-L", "-isystem", "-iquote", "-idirafter"}
	// joinable options mean the same when their value is joined to them.
	joinable = append([]string{"-D", "-U", "-l", "-o", "-x"}, pathOptions...)
	// paired options always take the next argument.
	paired = []string{"-include", "-imacros", "-include-pch", "-isysroot", "--sysroot", "-target", "-arch", "-mllvm", "--param",
		"-MF", "-MT", "-MQ", "-MJ", "-Xclang", "-Xlinker", "-Xassembler", "-Xpreprocessor", "-z", "-u", "-T"}
	// notReplayed are the options that concern outputs, warnings or linking, or that a variant decides.
	notReplayed = regexp.MustCompile(`^-([cswv]$|[oOxMlLgzuT]|W[^ap]|Wa[^,]|Wp([^,]|,-M|,-D_FORTIFY)|D_FORTIFY_SOURCE|pedantic|pipe|pg$|pie$|no-pie|` +
		`shared|static|rdynamic|Xlinker|Xclang|include-pch|-?coverage|save-temps|` +
		`f(no-)?(sanitize|lto|profile|test-coverage|coverage|stack-protector|omit-frame|diagnostics|color|use-ld|[a-z]+-prefix-map))`)
)

// options groups arguments, so that each option is together with its value.
func options(args []string) (groups [][]string) {
	for i := 0; i < len(args); i++ {
		switch arg, more := args[i], i+1 < len(args); {
		case more && slices.Contains(joinable, arg):
			i++
			groups = append(groups, []string{arg + args[i]})
		case more && slices.Contains(paired, arg):
			i++
			groups = append(groups, []string{arg, args[i]})
		default:
			groups = append(groups, []string{arg})
		}
	}
	return groups
}

// normalize joins options to their values where it can, and makes search paths absolute.
func normalize(args []string, workDir string) (flags []string) {
	for _, group := range options(args) {
		if option, folder := searchPath(group[0]); option != "" {
			group[0] = option + absolute(workDir, folder)
		}
		flags = append(flags, group...)
	}
	return flags
}

// searchPath splits a joined option that names a folder to search.
func searchPath(flag string) (option, folder string) {
	for _, option := range pathOptions {
		if folder, ok := strings.CutPrefix(flag, option); ok && folder != "" {
			return option, folder
		}
	}
	return "", ""
}

func absolute(workDir, name string) string {
	if path.IsAbs(name) {
		return path.Clean(name)
	}
	return path.Join(workDir, name)
}

// compile is the translation of one source file. Its paths are absolute.
type compile struct {
	Unit
	output   string // empty if the object went straight into a link
	failed   bool
	includes string // the files that it read, one on each line
}

func (c compile) name() string { return c.File }

// systemLibrary matches the arguments of a link that may name another project's library.
var systemLibrary = regexp.MustCompile(`^-[lL].|^-(pthread|fopenmp)$|^/.*\.(a|so[.\d]*)$`)

// parse splits a call into the files that it compiles and the libraries that it links.
func (call invocation) parse() (compiles []compile, libraries []string) {
	var flags []string
	var output string
	var forced Language
	for _, group := range options(normalize(call.args, call.workDir)) {
		arg := group[0]
		if systemLibrary.MatchString(arg) {
			libraries = append(libraries, arg)
		}
		switch {
		case strings.HasPrefix(arg, "-o"):
			output = absolute(call.workDir, arg[2:])
		case strings.HasPrefix(arg, "-x"):
			forced = Language(arg[2:])
		case strings.HasPrefix(arg, "-") || strings.HasPrefix(arg, "@"):
			if !notReplayed.MatchString(arg) {
				flags = append(flags, group...)
			}
		default:
			if language := languageOf(arg, call.language, forced); language != "" {
				unit := Unit{File: absolute(call.workDir, arg), WorkDir: call.workDir, Language: language}
				compiles = append(compiles, compile{Unit: unit, failed: call.failed})
			}
		}
	}
	for i := range compiles {
		compiles[i].Flags = flags
		switch {
		case !slices.Contains(call.args, "-c"):
			compiles[i].failed = false // it may be the link that failed; compiling it alone will tell
		case output == "":
			compiles[i].output = path.Join(call.workDir, source.Stem(compiles[i].File)+".o")
		default:
			compiles[i].output = output
		}
	}
	return compiles, libraries
}

// languageOf returns the language in which a driver reads a file, or "" if it is no unit.
func languageOf(file string, driver, forced Language) Language {
	switch ext := path.Ext(file); {
	case slices.Contains([]string{".o", ".lo", ".a", ".so"}, ext):
		return ""
	case forced == C || forced == CXX || forced == assembly:
		return forced
	case source.IsCXX(file) || ext == ".c" && driver == CXX:
		return CXX
	case ext == ".c":
		return C
	case ext == ".S" || ext == ".s" || ext == ".sx":
		return assembly
	}
	return ""
}
