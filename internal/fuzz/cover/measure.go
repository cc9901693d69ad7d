package cover

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"harrow/internal/base/sandbox"
	"harrow/internal/base/toolchain"
	"harrow/internal/fuzz/driver"
	"harrow/internal/library/build"
	"harrow/internal/library/built"
)

const (
	// MaxProfile is the largest file of counters.
	MaxProfile = 256 << 20
)

// Meter measures binaries of one library's Coverage variant.
type Meter struct {
	Box     *sandbox.Box
	Tools   toolchain.Tools
	Library *build.Library
	Limits  built.Limits
	Terms   driver.Terms // of the harness
}

// Profile replays the inputs and writes their counters to the profile file. They are
// counted straight into a shared file, so one that crashes or hangs loses nothing.
func (m Meter) Profile(ctx context.Context, binary sandbox.File, inputs []sandbox.File, profile sandbox.File) (err error) {
	if len(inputs) == 0 {
		return errors.New("no input to measure")
	}
	raw, err := m.Box.Scratch("profile")
	if err != nil {
		return err
	}
	defer m.Box.Discard(raw, &err)
	_, err = driver.Runner{Box: m.Box, Tools: m.Tools}.Screen(ctx, driver.Program{Binary: binary, Timeout: 4 * m.Limits.Slow(), Limits: m.Limits, Terms: m.Terms}, driver.Batch{
		Inputs: inputs,
		Env:    []string{"LLVM_PROFILE_FILE=" + m.Box.Path(raw) + "/%m%c.profraw"},
		Write:  []sandbox.Dir{raw},
	})
	if err != nil {
		return err
	}
	counters, err := m.Box.Files(raw, ".")
	if err != nil {
		return err
	}
	return m.Merge(ctx, sandbox.FilesOf(counters), profile)
}

// Merge adds up profiles. into may be one of them.
func (m Meter) Merge(ctx context.Context, profiles []sandbox.File, into sandbox.File) (err error) {
	out, err := m.Box.Scratch("merge")
	if err != nil {
		return err
	}
	defer m.Box.Discard(out, &err)
	command := sandbox.Command{
		Args:  []string{m.Tools.Profdata, "merge", "-sparse", "-num-threads=1", "-o", m.Box.FilePath(out.File("merged"))},
		Write: []sandbox.Dir{out},
	}
	for _, profile := range profiles {
		command.Args = append(command.Args, m.Box.FilePath(profile))
		if !slices.Contains(command.Read, profile.Dir) {
			command.Read = append(command.Read, profile.Dir)
		}
	}
	result, err := m.Box.Run(ctx, command)
	if err != nil {
		return err
	}
	if err := result.Err("llvm-profdata"); err != nil {
		return err
	}
	merged, err := m.Box.ReadFile(out.File("merged"), MaxProfile)
	if err != nil {
		return err
	}
	return m.Box.WriteFile(into, merged)
}

// Report says what the profiles reach together, of the code in the binaries.
func (m Meter) Report(ctx context.Context, binaries, profiles []sandbox.File) (report Report, err error) {
	dir, err := m.Box.Scratch("report")
	if err != nil {
		return Report{}, err
	}
	defer m.Box.Discard(dir, &err)
	profile := dir.File("all.profdata")
	if len(profiles) == 1 {
		profile = profiles[0]
	} else if err := m.Merge(ctx, profiles, profile); err != nil {
		return Report{}, err
	}

	export, stdout := io.Pipe()
	parsed := make(chan error)
	go func() {
		var err error
		report, err = parseLCOV(export, func(path string) (string, bool) { return m.Library.Relative(m.Box, path) })
		parsed <- errors.Join(err, export.Close())
	}()
	command := sandbox.Command{
		Args:   []string{m.Tools.Cov, "export", "-format=lcov", "-num-threads=1", "-instr-profile=" + m.Box.FilePath(profile)},
		Read:   []sandbox.Dir{profile.Dir},
		Stdout: stdout,
	}
	for i, binary := range binaries {
		if i > 0 {
			command.Args = append(command.Args, "-object")
		}
		command.Args, command.Read = append(command.Args, m.Box.FilePath(binary)), append(command.Read, binary.Dir)
	}
	result, err := m.Box.Run(ctx, command)
	if err := errors.Join(err, stdout.Close(), <-parsed); err != nil {
		return Report{}, fmt.Errorf("reading coverage: %w", err)
	}
	return report, result.Err("llvm-cov")
}

// Measure is Profile and Report in one, for a profile that need not be kept.
func (m Meter) Measure(ctx context.Context, binary sandbox.File, inputs []sandbox.File) (report Report, err error) {
	dir, err := m.Box.Scratch("measure")
	if err != nil {
		return Report{}, err
	}
	defer m.Box.Discard(dir, &err)
	profile := dir.File("inputs.profdata")
	if err := m.Profile(ctx, binary, inputs, profile); err != nil {
		return Report{}, err
	}
	return m.Report(ctx, []sandbox.File{binary}, []sandbox.File{profile})
}
