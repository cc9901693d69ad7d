package harness

import (
	"context"
	"errors"
	"path"
	"slices"
	"time"

	"harrow/internal/base/progress"
	"harrow/internal/base/sandbox"
	"harrow/internal/fuzz/afl"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/driver"
	"harrow/internal/library/build"
	"harrow/internal/library/built"
)

// Rig is a revision on one build of the library. Its programs are linked when first needed.
type Rig struct {
	Library  *built.Library
	Revision Revision
	Known    []string // file:line of undefined behaviour that has a finding, and is passed
	// Hasty runs it on the Checked variant, which is slower but compiles several times sooner. That
	// variant's further checks end no run.
	Hasty bool
	// FuzzTime is all that the campaign has, or 0 for no limit. Where that would not repay optimizing, the rig runs as if it were Hasty.
	FuzzTime time.Duration
	// Oracle, if set, decides which binary it runs on.
	Oracle Oracle
}

// SourceFile is where the code is compiled from, and so how stack traces name it.
func (c Code) SourceFile() sandbox.File {
	return sandbox.Dir("work/revisions").Join(corpus.Name([]byte(c.Source))).File("harness" + c.Language.Extension())
}

// Sources returns what to compile for the code, had it lain in file.
func (c Code) Sources(lib *built.Library, file sandbox.File) []build.Source {
	own := build.Source{File: file, Flags: c.Flags}
	if c.Terms.Program != "" {
		return append([]build.Source{own}, lib.Parts(lib.Executable(c.Terms.Program), c.Terms.Helpers)...)
	}
	if c.File == "" {
		return []build.Source{own}
	}
	// The project's own harness may include its neighbours and the library's insides.
	own.Internal, own.OwnMain, own.Flags = true, true, slices.Concat(c.Flags, []string{"-iquote", lib.Box.Path(lib.Tree.Root().Join(path.Dir(c.File)))})
	sources := []build.Source{own}
	for _, helper := range c.Terms.Helpers {
		own.File, own.Helper = lib.Tree.Root().File(helper), true
		sources = append(sources, own)
	}
	return sources
}

func binariesDir(lib *built.Library) sandbox.Dir { return built.ProgramsDir(lib.Tree).Join("bin") }

func (r Rig) binary(variant build.Variant) sandbox.File {
	name := r.Revision.Harness
	if _, has := r.Oracle.Runtime(); has {
		name += "+" + string(r.Oracle)
	}
	return binariesDir(r.Library).Join(r.Revision.fingerprint()).File(name + "." + string(variant))
}

// Binary returns NAME.afl, NAME.cov and so on. A fault in the revision is a *build.CompileError.
func (r Rig) Binary(ctx context.Context, variant build.Variant) (sandbox.File, error) {
	lib, binary := r.Library, r.binary(variant)
	defer progress.Begin(ctx, "building the harness "+r.Revision.Harness, 0).End()
	return binary, lib.LinkOnce(ctx, variant, binary, func() ([]build.Source, error) {
		main, err := driver.Install(lib.Box)
		sources, failure := r.Sources()
		return append(sources, main), errors.Join(err, failure)
	})
}

// Program returns the fuzzing binary, on the terms on which it is fuzzed.
func (r Rig) Program(ctx context.Context) (driver.Program, error) {
	variant, err := r.variant(ctx)
	if err != nil {
		return driver.Program{}, err
	}
	binary, err := r.Binary(ctx, variant)
	limits := r.Library.Limits
	program := driver.Program{Binary: binary, Known: r.Known, Timeout: 4 * limits.Slow(), Limits: limits, Lenient: variant == build.Checked, Terms: r.Revision.Terms.Terms}
	program.Tolerant = r.Oracle != ""
	program.Alone = program.Alone || r.Oracle == Allocation // a failure may spoil what outlasts the input
	return program, err
}

func (r Rig) variant(ctx context.Context) (build.Variant, error) {
	if r.Oracle == Uninitialized {
		return build.Memory, nil
	}
	if r.Hasty || r.Oracle != "" {
		return build.Checked, nil
	}
	if repays, err := r.Repays(ctx, build.Fuzz); !repays {
		return build.Checked, err
	}
	return build.Fuzz, nil
}

// Driver returns what runs the rig's programs outside afl-fuzz.
func (r Rig) Driver() driver.Runner { return driver.Runner{Box: r.Library.Box, Tools: r.Library.Tools} }

// AFL returns what runs them under AFL++.
func (r Rig) AFL() afl.Runner { return afl.Runner{Box: r.Library.Box, Tools: r.Library.Tools} }

// Prune deletes the binaries of all revisions but these. Any other is linked again when it is needed.
func Prune(lib *built.Library, used []Revision) error {
	binaries, err := lib.Box.Files(binariesDir(lib), ".")
	for _, binary := range binaries {
		folder := path.Dir(binary.Name)
		if !slices.ContainsFunc(used, func(r Revision) bool { return r.fingerprint() == folder }) {
			err = errors.Join(err, lib.Box.Remove(binariesDir(lib).Join(folder)))
		}
	}
	return err
}
