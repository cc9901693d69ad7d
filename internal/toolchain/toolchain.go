// Package toolchain finds the compilers and fuzzing tools, as a set that belongs together,
// and knows which packages supply those that are missing.
package toolchain

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"harrow/internal/sandbox"
)

// Tools holds absolute paths, which are the same inside the sandbox.
type Tools struct {
	LLVM string // major version, as in "14"

	Clang, ClangXX                    string
	Ar, Nm, Cov, Profdata, Symbolizer string

	AFLFuzz, AFLCmin, AFLTmin string
	AFLFast, AFLLTO           string // append "++" for C++
}

var clangVersion = regexp.MustCompile(`clang version (\d+)`)

// Find locates the tools. If some are missing the error is a *MissingError.
func Find(ctx context.Context) (Tools, error) {
	var t Tools
	var missing []string
	need := func(pkg string, names ...string) string {
		found := locate(names...)
		if found == "" && !slices.Contains(missing, pkg) {
			missing = append(missing, pkg)
		}
		return found
	}
	t.AFLFuzz, t.AFLCmin, t.AFLTmin = need("afl++", "afl-fuzz"), need("afl++", "afl-cmin"), need("afl++", "afl-tmin")
	t.AFLFast, t.AFLLTO = need("afl++", "afl-clang-fast"), locate("afl-clang-lto")

	// AFL++'s plugins are built for one LLVM, and every other tool must match that one.
	for _, compiler := range []string{t.AFLFast, locate("clang")} {
		if version := clangVersion.FindStringSubmatch(output(ctx, compiler, "--version")); version != nil {
			t.LLVM = version[1]
			break
		}
	}
	llvm := func(pkg, name string) string {
		if t.LLVM == "" {
			return need(pkg, name)
		}
		return need(pkg+"-"+t.LLVM, name+"-"+t.LLVM, name)
	}
	t.Clang, t.ClangXX = llvm("clang", "clang"), llvm("clang", "clang++")
	t.Ar, t.Nm = llvm("llvm", "llvm-ar"), llvm("llvm", "llvm-nm")
	t.Cov, t.Profdata, t.Symbolizer = llvm("llvm", "llvm-cov"), llvm("llvm", "llvm-profdata"), llvm("llvm", "llvm-symbolizer")
	llvm("lld", "ld.lld")
	if t.Clang != "" && !hasSanitizers(ctx, t.Clang) {
		missing = append(missing, "libclang-rt-"+t.LLVM+"-dev")
	}
	for _, tool := range buildTools {
		need(tool.pkg, tool.program)
	}
	if len(missing) > 0 {
		return t, &MissingError{missing}
	}
	return t, nil
}

// buildTools are run by name, by Harrow or by projects' builds.
var buildTools = []struct{ program, pkg string }{
	{"bwrap", "bubblewrap"}, {"git", "git"}, {"make", "make"}, {"g++", "g++"}, {"cmake", "cmake"},
	{"meson", "meson"}, {"ninja", "ninja-build"}, {"autoconf", "autoconf"}, {"automake", "automake"},
	{"libtoolize", "libtool"}, {"pkg-config", "pkg-config"},
}

// locate returns the first of the programs that the sandbox's PATH has, or "".
func locate(names ...string) string {
	for _, name := range names {
		for _, folder := range filepath.SplitList(sandbox.SearchPath) {
			if found, err := exec.LookPath(filepath.Join(folder, name)); err == nil {
				return found
			}
		}
	}
	return ""
}

// output is what a tool says about itself, or "" if it will not say.
func output(ctx context.Context, program string, args ...string) string {
	text, _ := exec.CommandContext(ctx, program, args...).CombinedOutput()
	return strings.TrimSpace(string(text))
}

func hasSanitizers(ctx context.Context, clang string) bool {
	found, err := filepath.Glob(filepath.Join(output(ctx, clang, "-print-resource-dir"), "lib", "*", "libclang_rt.asan*"))
	return err == nil && len(found) > 0
}

// MissingError names the Debian packages that would complete the toolchain.
type MissingError struct{ Packages []string }

func (e *MissingError) Error() string {
	return "missing tools: " + strings.Join(e.Packages, ", ")
}

// Command returns the shell command that installs the packages.
func (e *MissingError) Command() string {
	var steps []string
	for _, step := range e.steps() {
		steps = append(steps, strings.Join(step, " "))
	}
	return strings.Join(steps, " && ")
}

func (e *MissingError) steps() [][]string {
	apt := []string{"apt-get"}
	if os.Geteuid() != 0 {
		apt = []string{"sudo", "apt-get"}
	}
	return [][]string{
		slices.Concat(apt, []string{"update"}),
		slices.Concat(apt, []string{"install", "-y"}, e.Packages),
	}
}

// Install is Find, but installs what is missing through apt, whose output goes to log.
func Install(ctx context.Context, log *os.File) (Tools, error) {
	// The second pass exists because only an installed AFL++ tells which LLVM it needs.
	for range 2 {
		tools, err := Find(ctx)
		missing, ok := errors.AsType[*MissingError](err)
		if !ok {
			return tools, err
		}
		for _, step := range missing.steps() {
			cmd := exec.CommandContext(ctx, step[0], step[1:]...)
			cmd.Stdout, cmd.Stderr = log, log
			if err := cmd.Run(); err != nil {
				return Tools{}, fmt.Errorf("%s: %w", strings.Join(step, " "), err)
			}
		}
	}
	return Find(ctx)
}
