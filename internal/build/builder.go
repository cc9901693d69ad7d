package build

import (
	"sync"

	"golang.org/x/sync/semaphore"

	"harrow/internal/sandbox"
	"harrow/internal/toolchain"
)

// Builder builds in one workspace. It is safe for concurrent use, and must not be copied.
type Builder struct {
	Box            *sandbox.Box
	Tools          toolchain.Tools
	Jobs           int         // compilers at once; default 1
	Network        bool        // lets the project's own build download
	LTO            bool        // fuzz with afl-clang-lto
	DisabledChecks []string    // UBSan checks to leave out, as -fno-sanitize names them
	Cache          sandbox.Dir // objects by content, shared by all trees

	once  sync.Once
	slots *semaphore.Weighted
}

// Variant is a kind of instrumentation. It is also the extension of its binaries.
type Variant string

// The variants.
const (
	Fuzz     Variant = "afl"    // AFL++ with ASan and UBSan
	Coverage Variant = "cov"    // clang's source coverage, in continuous mode
	CmpLog   Variant = "cmplog" // AFL++'s comparison logging, unsanitized
)

// Source is a file to link with a library. Its extension gives its language.
type Source struct {
	File     sandbox.File
	Flags    []string
	Plain    bool // compile without instrumentation
	Internal bool // add the library's private include folders and flags
}
