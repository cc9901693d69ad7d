package build

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"harrow/internal/base/sandbox"
	"harrow/internal/base/toolchain"
)

// Builder builds in one workspace. It is safe for concurrent use, and must not be copied.
type Builder struct {
	Box            *sandbox.Box
	Tools          toolchain.Tools
	Jobs           int           // compilers at once; default 1
	Network        bool          // lets the project's own build download
	LTO            bool          // fuzz with afl-clang-lto
	DisabledChecks []string      // UBSan checks to leave out, as -fno-sanitize names them
	Cache          sandbox.Dir   // objects by content, shared by all trees
	TimeLimit      time.Duration // for a project's own build; default 30 minutes

	once     sync.Once
	slots    chan struct{} // one for each running compiler
	variants sync.Map      // variantKey to *variantObjects
}

const defaultTimeLimit = 30 * time.Minute

func (b *Builder) jobs() int { return max(b.Jobs, 1) }

// runTool runs a compiler or a linker as soon as one of the Jobs is free.
func (b *Builder) runTool(ctx context.Context, command sandbox.Command) (sandbox.Result, error) {
	b.once.Do(func() { b.slots = make(chan struct{}, b.jobs()) })
	select {
	case b.slots <- struct{}{}:
		defer func() { <-b.slots }()
		return b.Box.Run(ctx, command)
	case <-ctx.Done():
		return sandbox.Result{}, ctx.Err()
	}
}

// each calls do for 0 to n-1, Jobs at a time, until one fails.
func (b *Builder) each(ctx context.Context, n int, do func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(b.jobs())
	for i := range n {
		group.Go(func() error { return do(ctx, i) })
	}
	return group.Wait()
}

// plainCompiler returns clang's driver for the language.
func (b *Builder) plainCompiler(language Language) string {
	if language == CXX {
		return b.Tools.ClangXX
	}
	return b.Tools.Clang
}

// Variant is a kind of instrumentation. It is also the extension of its binaries.
type Variant string

// The variants.
const (
	Fuzz     Variant = "afl"    // AFL++ with ASan and UBSan
	Coverage Variant = "cov"    // clang's source coverage, in continuous mode
	CmpLog   Variant = "cmplog" // AFL++'s comparison logging, unsanitized
	// Checked is Fuzz with UBSan's pointer checks too, and not optimized. It compiles
	// several times faster than Fuzz, and runs several times slower.
	Checked Variant = "checked"
	Memory  Variant = "msan" // MemorySanitizer with origins, not optimized
)

// Source is a file to link with a library. Its extension gives its language.
type Source struct {
	File     sandbox.File
	Flags    []string
	Link     []string // system libraries that it needs, beyond the library's
	Plain    bool     // compile without instrumentation, where the variant allows that
	First    bool     // link it right after the library
	Internal bool     // add the library's private include folders and flags
	// OwnMain renames the file's main, which would take the place of the driver's.
	OwnMain bool
	// Helper is linked only if another source needs one of its symbols, and may fail to
	// compile if none does. Its main is renamed.
	Helper bool
	// Rewrite, if set, changes the file's LLVM IR, which is text that no pass has run on. The
	// result gets the variant's sanitizers, and is neither optimized nor instrumented for AFL++.
	Rewrite func(ir []byte) []byte
}
