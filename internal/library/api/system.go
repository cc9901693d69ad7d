package api

import (
	"harrow/internal/base/ctext"
	"regexp"
	"slices"
	"strings"
)

const (
	reads  = Dereferenced | Indexed
	writes = reads | Written
	text   = reads | CString
)

// systemUses says what the C library does with its arguments.
var systemUses = map[string][]Use{
	"strlen": {text}, "strdup": {text}, "strchr": {text}, "strrchr": {text}, "atoi": {text},
	"strtol": {text}, "strtoul": {text}, "strtoll": {text}, "strtod": {text}, "sscanf": {text},
	"strcmp": {text, text}, "strcasecmp": {text, text}, "strstr": {text, text}, "strncmp": {reads, reads},
	"strcpy": {writes, text}, "strcat": {writes, text}, "strncpy": {writes, reads, AllocationSize},
	"memcpy": {writes, reads, AllocationSize}, "memmove": {writes, reads, AllocationSize},
	"memcmp": {reads, reads, AllocationSize}, "memchr": {reads, 0, AllocationSize},
	"memset": {Dereferenced | Written | Cleared, 0, AllocationSize},
	"printf": {text | Format}, "vprintf": {text | Format}, "fprintf": {Dereferenced, text | Format}, "vfprintf": {Dereferenced, text | Format},
	"sprintf": {writes, text | Format}, "snprintf": {writes, 0, text | Format}, "vsnprintf": {writes, 0, text | Format},
	"fopen": {text | Path}, "fopen64": {text | Path}, "open": {text | Path}, "open64": {text | Path}, "stat": {text | Path},
	"opendir": {text | Path}, "dlopen": {text | Path},
	"fdopen": {Descriptor}, "fstat": {Descriptor}, "lseek": {Descriptor}, "close": {Descriptor},
	"read": {Descriptor, writes, AllocationSize}, "write": {Descriptor, reads, AllocationSize},
	"fread": {writes, 0, 0, Dereferenced}, "fwrite": {reads, 0, 0, Dereferenced}, "fclose": {Freed},
}

func systemSummary(name string) *summary {
	name = strings.TrimPrefix(name, "__builtin_")
	s := &summary{}
	for _, uses := range systemUses[name] {
		s.params = append(s.params, paramSummary{uses: uses})
	}
	if strings.HasPrefix(name, "__sync_") {
		s.params = []paramSummary{{uses: Dereferenced | Written}}
	}
	if name == "strdup" || name == "strndup" {
		s.result.fresh = 1
	}
	return s
}

var (
	allocates = regexp.MustCompile(`(?i)(^|[^e]|re)alloc(ate|array)?(_?(f|fn|fcn|func|zero))?$|^operator new$`)
	frees     = regexp.MustCompile(`(?i)(free|dealloc(ate)?)(_?(fn|fcn|func))?$|^operator delete$|^_?(delete|destroy|destructor|dtor)$`)
)

// Frees reports whether a function that the library calls but does not define releases memory.
func Frees(name string) bool { return frees.MatchString(name) || strings.Contains(name, "realloc") }

// Allocates reports whether a function that the library calls but does not define returns new memory.
func Allocates(name string) bool { return allocates.MatchString(name) || name == "strdup" }

// isPlainAllocator tells the library's own wrappers, whose pools and hooks would hide what they do.
func isPlainAllocator(name string) bool { return strings.HasSuffix(strings.ToLower(name), "malloc") }

// hook recognizes an allocator that is called through a pointer. One in the manner of realloc
// returns untyped memory and takes a size last: it frees when that is zero, and allocates when
// it is the size of a type. Any other has to say so in a word of its name.
func (l *lowering) hook(name, result string, args []*node) (freed int, allocates bool) {
	if len(args) == 0 {
		return 0, false
	}
	block := 0
	for i, arg := range args {
		if strings.HasSuffix(arg.typ, "*") {
			block = i + 1
		}
	}
	words, size := ctext.Words(name), args[len(args)-1]
	value, known := l.constants.valueOf(size)
	switch {
	case result == "void" && slices.Contains(words, "free"):
		return block, false
	case result != "void *" || block == len(args):
		return 0, false
	case known && value == 0 && len(args) > 2:
		return block, false
	}
	return 0, size.kind == "UnaryExprOrTypeTraitExpr" || slices.ContainsFunc(words, Allocates)
}

// allocatorSummary recognizes allocation by name, since most libraries reach it through pointers.
func allocatorSummary(c call) *summary {
	s := &summary{params: make([]paramSummary, len(c.args))}
	switch {
	case c.frees > 0 && c.frees <= len(c.args) && !frees.MatchString(c.callee.name):
		s.params[c.frees-1].uses = Freed
	case frees.MatchString(c.callee.name) && len(c.args) > 0:
		s.params[len(c.args)-1].uses = Freed // a context, if there is one, comes first
	case c.allocates || allocates.MatchString(c.callee.name):
		s.result.fresh = 1
		for i := range s.params {
			s.params[i].uses = AllocationSize
		}
	default:
		return nil
	}
	return s
}
