// Package toolchain finds the compilers and fuzzing tools, as a set that belongs together,
// and knows which packages supply those that are missing.
package toolchain

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"harrow/internal/base/sandbox"
)

// Tools holds absolute paths, which are the same inside the sandbox.
type Tools struct {
	LLVM string // major version, as in "14"
	AFL  string // release, as in "4.04c"; one cannot be trusted to run another's binaries

	Clang, ClangXX                    string
	Ar, Nm, Cov, Profdata, Symbolizer string

	AFLFuzz, AFLTmin string
	AFLFast, AFLLTO  string // append "++" for C++
}

const aflPackage = "afl++"

// buildTools are run by name, by Harrow or by projects' builds.
var buildTools = []struct{ program, pkg string }{
	{"bwrap", "bubblewrap"}, {"git", "git"}, {"make", "make"}, {"g++", "g++"}, {"cmake", "cmake"},
	{"meson", "meson"}, {"ninja", "ninja-build"}, {"autoconf", "autoconf"}, {"automake", "automake"},
	{"libtoolize", "libtool"}, {"pkg-config", "pkg-config"},
}

// Find locates the tools. If some are missing the error is a *MissingError.
func Find(ctx context.Context) (Tools, error) { return find(ctx, sandbox.SearchPath) }

// search is one look through the folders of a PATH.
type search struct {
	path    string
	llvm    string
	missing MissingError
}

func find(ctx context.Context, path string) (t Tools, err error) {
	s := search{path: path}
	t.AFLFuzz, t.AFLTmin = s.need(aflPackage, "afl-fuzz"), s.need(aflPackage, "afl-tmin")
	t.AFLFast, t.AFLLTO = s.need(aflPackage, "afl-clang-fast"), s.locate("afl-clang-lto")
	t.AFL = aflOf(ctx, t.AFLFuzz)

	// AFL++'s plugins are built for one LLVM, and every other tool must match that one.
	if s.llvm = llvmOf(ctx, t.AFLFast); s.llvm == "" {
		s.llvm = llvmOf(ctx, s.locate("clang"))
	}
	t.LLVM = s.llvm
	t.Clang, t.ClangXX = s.needLLVM(ctx, "clang", "clang"), s.needLLVM(ctx, "clang", "clang++")
	t.Ar, t.Nm = s.needLLVM(ctx, "llvm", "llvm-ar"), s.needLLVM(ctx, "llvm", "llvm-nm")
	t.Cov, t.Profdata = s.needLLVM(ctx, "llvm", "llvm-cov"), s.needLLVM(ctx, "llvm", "llvm-profdata")
	t.Symbolizer = s.needLLVM(ctx, "llvm", "llvm-symbolizer")
	s.needLLVM(ctx, "lld", "ld.lld")
	if !hasSanitizers(ctx, t.Clang) {
		s.lack(s.versioned("libclang-rt")+"-dev", "")
	}
	for _, tool := range buildTools {
		s.need(tool.pkg, tool.program)
	}
	if err := ctx.Err(); err != nil {
		return t, err
	}
	if len(s.missing.Packages) > 0 {
		return t, &s.missing
	}
	return t, nil
}

func (s *search) locate(name string) string {
	for _, folder := range filepath.SplitList(s.path) {
		if found, err := exec.LookPath(filepath.Join(folder, name)); err == nil {
			return found
		}
	}
	return ""
}

// lack notes a missing package, with the first reason given for it.
func (s *search) lack(pkg, reason string) {
	if slices.Contains(s.missing.Packages, pkg) {
		return
	}
	if s.missing.Packages = append(s.missing.Packages, pkg); reason != "" {
		s.missing.Unusable = append(s.missing.Unusable, reason)
	}
}

func (s *search) need(pkg, name string) string {
	found := s.locate(name)
	if found != "" {
		return found
	}
	reason := ""
	if elsewhere, err := exec.LookPath(name); err == nil {
		reason = fmt.Sprintf("%s is outside the sandbox's PATH, %s", elsewhere, s.path)
	}
	s.lack(pkg, reason)
	return ""
}

func (s *search) versioned(name string) string { return strings.TrimSuffix(name+"-"+s.llvm, "-") }

// needLLVM prefers the program whose name has the version, and refuses one of another LLVM.
func (s *search) needLLVM(ctx context.Context, pkg, name string) string {
	if found := s.locate(s.versioned(name)); found != "" {
		return found
	}
	found := s.need(s.versioned(pkg), name)
	if version := llvmOf(ctx, found); version != "" && version != s.llvm {
		s.lack(s.versioned(pkg), fmt.Sprintf("%s is of LLVM %s, but the compiler is of LLVM %s", found, version, s.llvm))
		return ""
	}
	return found
}

var llvmVersion = regexp.MustCompile(`(?:clang version|LLVM version|LLD) (\d+)`)

// llvmOf returns a program's major version, or "" if it will not say.
func llvmOf(ctx context.Context, program string) string {
	return capture(llvmVersion, output(ctx, program, "--version"))
}

func capture(pattern *regexp.Regexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return match[1]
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
