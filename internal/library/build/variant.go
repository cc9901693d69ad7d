package build

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"harrow/internal/base/hint"
	"harrow/internal/base/progress"
	"harrow/internal/base/sandbox"
	"harrow/internal/library/source"
)

// instrumentation is how a variant is compiled and linked.
type instrumentation struct {
	compiler string // for C; empty for plain clang
	env      []string
	compile  []string
	link     []string // also given when compiling
}

// commonFlags are in every variant, so that all of them run the same code. The last gives the containers of libstdc++ bounds checks.
var commonFlags = []string{"-DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION=1", "-U_FORTIFY_SOURCE", "-fno-omit-frame-pointer", "-D_GLIBCXX_ASSERTIONS=1"}

// MemoryFlags turn MemorySanitizer on. An unset value that is only passed along does no harm yet.
var MemoryFlags = []string{"-fsanitize=memory", "-fsanitize-memory-track-origins=2", "-fno-sanitize-memory-param-retval"}

// The checks of UBSan, as -fsanitize names them.
var (
	// valueChecks are what -fsanitize=undefined holds besides the pointer checks and object-size.
	// That one works only in optimized code, and ASan reports the accesses that it would.
	valueChecks = []string{"array-bounds", "bool", "builtin", "enum", "float-cast-overflow", "function", "integer-divide-by-zero",
		"nonnull-attribute", "return", "returns-nonnull-attribute", "shift-base", "shift-exponent", "signed-integer-overflow",
		"unreachable", "vla-bound", "vptr"}
	// pointerChecks guard every use of a pointer. They make optimizing five times and running
	// three times slower.
	pointerChecks = []string{"alignment", "null", "pointer-overflow"}
	checkGroups   = map[string][]string{
		"shift": {"shift-base", "shift-exponent"}, "bounds": {"array-bounds"}, "undefined": slices.Concat(valueChecks, pointerChecks),
		"integer": {"integer-divide-by-zero", "shift-base", "shift-exponent", "signed-integer-overflow"},
	}
)

// Checks names the checks of UBSan that are on in a variant, as -fsanitize spells them.
func (b *Builder) Checks(variant Variant) []string {
	checks := map[Variant][]string{Fuzz: valueChecks, Checked: checkGroups["undefined"]}[variant]
	return filter(checks, func(check string) bool {
		return !slices.ContainsFunc(b.DisabledChecks, func(off string) bool { return off == check || slices.Contains(checkGroups[off], check) })
	})
}

func (b *Builder) sanitize(without ...string) []string {
	return []string{"-fsanitize=address,undefined", "-fno-sanitize=" + strings.Join(slices.Concat([]string{"object-size"}, without, b.DisabledChecks), ",")}
}

func (b *Builder) instrumentation(variant Variant) (instrumentation, error) {
	// Left to itself, AFL++ adds -O3 and unrolls loops, which is slow to compile.
	afl := []string{"AFL_QUIET=1", "AFL_DONT_OPTIMIZE=1"}
	// The driver decides which of UBSan's reports are fatal. AFL++ 5 appends the opposite
	// option to any command line, so clang is told to add ours after it.
	recovering := slices.Concat(afl, []string{"CCC_OVERRIDE_OPTIONS=#+-fsanitize-recover=undefined"})
	switch variant {
	case Fuzz:
		// Merging like instructions of two branches would leave a fault with no line. Dropping an
		// allocation would drop the inputs that reach it from the corpus.
		optimize := []string{"-O1", "-g", "-fno-optimize-sibling-calls", "-mllvm", "-enable-tail-merge=false",
			"-mllvm", "-simplifycfg-sink-common=false", "-mllvm", "-simplifycfg-hoist-common=false",
			"-fno-builtin-malloc", "-fno-builtin-calloc", "-fno-builtin-strdup"}
		i := instrumentation{b.Tools.AFLFast, recovering, optimize, b.sanitize(pointerChecks...)}
		if b.LTO {
			i.link = append(i.link, "-Wl,-mllvm,-enable-tail-merge=false")
			if i.compiler = b.Tools.AFLLTO; i.compiler == "" {
				return i, hint.Wrap(errors.New("this AFL++ has no afl-clang-lto"), "use --compiler fast")
			}
		}
		return i, nil
	case Checked:
		return instrumentation{b.Tools.AFLFast, recovering, []string{"-O0", "-g"}, b.sanitize()}, nil
	case Memory:
		return instrumentation{"", nil, []string{"-O0", "-gline-tables-only"}, MemoryFlags}, nil
	case CmpLog:
		// It mostly runs for seconds, or where ASan's allocator is what is slow, so optimizing would not repay.
		return instrumentation{b.Tools.AFLFast, append(afl, "AFL_LLVM_CMPLOG=1"), []string{"-O0", "-gline-tables-only"}, nil}, nil
	case Coverage:
		// Coverage only replays, so compiling fast counts for more than running fast.
		return instrumentation{"", nil, []string{"-O0", "-gline-tables-only", "-fcoverage-mapping", "-mllvm", "-runtime-counter-relocation"},
			[]string{"-fprofile-instr-generate"}}, nil
	}
	return instrumentation{}, fmt.Errorf("unknown variant %q", variant)
}

// uninstrumented is for code that is neither fuzzed nor counted.
func uninstrumented(optimization string) instrumentation {
	return instrumentation{compile: []string{optimization, "-gline-tables-only"}}
}

func (b *Builder) driver(i instrumentation, language Language) string {
	switch {
	case i.compiler == "":
		return b.plainCompiler(language)
	case language == CXX:
		return i.compiler + "++"
	}
	return i.compiler
}

// job returns the compile of a file, whose own flags give way to the instrumentation's.
func (b *Builder) job(i instrumentation, language Language, file, workDir string, flags []string) job {
	args := slices.Concat([]string{b.driver(i, language)}, flags, commonFlags, i.link, i.compile, []string{"-x", string(language), file})
	return job{args: args, env: i.env, workDir: workDir, pinned: slices.Contains(i.compile, "-fcoverage-mapping")}
}

func (v Variant) purpose() string {
	return map[Variant]string{Fuzz: "fuzzing", Coverage: "coverage", CmpLog: "CmpLog", Checked: "pointer checks", Memory: "MemorySanitizer"}[v]
}

type variantKey struct {
	work    sandbox.Dir
	variant Variant
}

// variantObjects is a library compiled for one variant.
type variantObjects struct {
	turn  chan struct{} // held while it is being compiled
	files []sandbox.File
}

func objectsDir(tree Tree) sandbox.Dir { return tree.Work.Join("objects") }

// forget drops what was compiled from a tree's earlier recording.
func (b *Builder) forget(tree Tree) error {
	for _, variant := range []Variant{Fuzz, Coverage, CmpLog, Checked, Memory} {
		b.variants.Delete(variantKey{tree.Work, variant})
	}
	return b.Box.Remove(objectsDir(tree))
}

// libraryObjects compiles the library for the variant, unless an earlier call has.
func (b *Builder) libraryObjects(ctx context.Context, lib *Library, variant Variant, i instrumentation) ([]sandbox.File, error) {
	entry, _ := b.variants.LoadOrStore(variantKey{lib.Tree.Work, variant}, &variantObjects{turn: make(chan struct{}, 1)})
	v := entry.(*variantObjects)
	select {
	case v.turn <- struct{}{}:
		defer func() { <-v.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if len(v.files) > 0 && b.Box.Exists(v.files[0]) {
		return v.files, nil
	}

	c := &compiler{Builder: b, tree: lib.Tree, mounts: lib.Mounts(), namesakes: map[string][]string{}}
	names, err := listNames(b.Box, lib.Tree.Root(), ".")
	if err != nil {
		return nil, err
	}
	for _, name := range filter(names, source.IsHeader) {
		c.namesakes[path.Base(name)] = append(c.namesakes[path.Base(name)], name)
	}
	if err := b.Box.Make(objectsDir(lib.Tree)); err != nil {
		return nil, err
	}
	hasOwnCode := slices.ContainsFunc(lib.Units, func(u Unit) bool { return !source.IsVendored(u.File) })
	files := make([]sandbox.File, len(lib.Units))
	task := progress.Begin(ctx, "compiling for "+variant.purpose(), len(files))
	defer task.End()
	err = b.each(ctx, len(files), func(ctx context.Context, n int) (err error) {
		unit, i := lib.Units[n], i
		defer task.Part(printable(unit.File))()
		if unit.Language == assembly || variant == Coverage && hasOwnCode && source.IsVendored(unit.File) {
			i = uninstrumented("-O0")
		}
		files[n], err = c.unit(ctx, unit, i)
		return err
	})
	if err == nil {
		v.files = files
	}
	return files, err
}

// maxOptimizingSeconds is the CPU time after which a unit is compiled without optimization.
// Instrumented, one huge function can keep the optimizer busy for minutes.
const maxOptimizingSeconds = 30

// unit compiles with assertions on, unless the code builds only as it is released: optimized,
// and without them.
func (c *compiler) unit(ctx context.Context, unit Unit, i instrumentation) (sandbox.File, error) {
	if unit.Language == C { // C++ needs the rest to name its inlined functions in full
		i.compile = append(slices.Clip(i.compile), "-gline-tables-only")
	}
	attempt := func(cpuSeconds int, last ...string) job {
		i := i
		i.compile = slices.Concat(i.compile, []string{"-w", "-Wno-everything"}, last)
		j := c.job(i, unit.Language, c.Box.FilePath(c.tree.Root().File(unit.File)), unit.WorkDir, unit.Flags)
		j.cpuSeconds = cpuSeconds
		return j
	}
	attempts := []job{attempt(maxOptimizingSeconds, "-UNDEBUG"), attempt(0, "-UNDEBUG", "-O0"), attempt(0, "-O1")}
	if skip := SkipWideIntrinsics(unit.Flags); unit.Intrinsics && skip != nil {
		attempts = slices.Insert(attempts, 0, attempt(maxOptimizingSeconds, slices.Concat(skip, []string{"-UNDEBUG"})...))
	}
	object, result, err := c.object(ctx, objectsDir(c.tree), attempts...)
	if err == nil && !result.OK() {
		err = hint.Wrap(fmt.Errorf("%s does not compile with instrumentation: %s", unit.File, firstError(result)),
			"%s\ncheck build.flags and ignore_checks in harrow.yaml", excerpt(result.Output))
	}
	return object, err
}
