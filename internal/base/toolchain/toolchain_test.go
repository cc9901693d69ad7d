package toolchain

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"harrow/internal/base/hint"
	"harrow/internal/base/sandbox"
)

// machine is a folder of links to this machine's tools, without their version suffixes.
type machine struct {
	*testing.T
	dir  string
	real Tools
}

func newMachine(t *testing.T) machine {
	tools, err := Find(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	m, s := machine{t, t.TempDir(), tools}, search{path: sandbox.SearchPath, llvm: tools.LLVM}
	programs := []string{tools.Clang, tools.ClangXX, tools.Ar, tools.Nm, tools.Cov, tools.Profdata, tools.Symbolizer,
		tools.AFLFuzz, tools.AFLTmin, tools.AFLFast, s.needLLVM(t.Context(), "lld", "ld.lld")}
	for _, tool := range buildTools {
		programs = append(programs, s.locate(tool.program))
	}
	for _, program := range programs {
		m.must(os.Symlink(program, filepath.Join(m.dir, strings.TrimSuffix(filepath.Base(program), "-"+tools.LLVM))))
	}
	return m
}

func (m machine) must(err error) {
	m.Helper()
	if err != nil {
		m.Fatal(err)
	}
}

func (m machine) remove(name string) { m.must(os.Remove(filepath.Join(m.dir, name))) }

// pretend replaces a tool by one that prints a banner.
func (m machine) pretend(name, banner string) {
	m.remove(name)
	m.must(os.WriteFile(filepath.Join(m.dir, name), []byte("#!/bin/sh\necho '"+banner+"'\n"), 0o700))
}

func (m machine) missing() *MissingError {
	m.Helper()
	_, err := find(m.Context(), m.dir)
	missing, ok := errors.AsType[*MissingError](err)
	if !ok {
		m.Fatalf("the error is %v", err)
	}
	return missing
}

func TestToolsWithoutVersionSuffixesServe(t *testing.T) {
	m := newMachine(t)
	tools, err := find(t.Context(), m.dir)
	m.must(err)
	versions, err := tools.Versions(t.Context())
	m.must(err)
	if want := "AFL++ " + m.real.AFL + ", LLVM " + m.real.LLVM + "."; m.real.AFL == "" || !strings.HasPrefix(versions, want) {
		t.Errorf("the versions are %q, want %q first", versions, want)
	}
}

func TestAToolOfAnotherLLVMIsNamed(t *testing.T) {
	m := newMachine(t)
	m.pretend("llvm-cov", "Debian LLVM version 9.0.1")
	missing := m.missing()
	if !slices.Equal(missing.Packages, []string{"llvm-" + m.real.LLVM}) || !strings.Contains(missing.Error(), "llvm-cov is of LLVM 9, but") {
		t.Errorf("%v", missing)
	}
	if !strings.HasSuffix(missing.Command(), " llvm-"+m.real.LLVM) {
		t.Errorf("the cure is %q", missing.Command())
	}
}

func TestAToolOutsideTheSandboxIsNamed(t *testing.T) {
	m := newMachine(t)
	m.remove("afl-tmin")
	if missing := m.missing(); !slices.Equal(missing.Packages, []string{"afl++"}) || !strings.Contains(missing.Error(), "afl-tmin is outside the sandbox's PATH") {
		t.Errorf("%v", missing)
	}
}

func TestUnfitAFLIsNamedWithItsCure(t *testing.T) {
	for _, c := range []struct{ tool, banner, want string }{
		{"afl-fuzz", "afl-fuzz++3.14c based on afl", "is not AFL++ 4 or newer"},
		{"afl-fuzz", "afl-fuzz 2.52b", "is not AFL++ 4 or newer"},
		{"afl-fuzz", "afl-fuzz++10.00c based on afl", "afl-fuzz is of AFL++ 10.00c, but"},
		{"afl-clang-fast", "Oops, failed to execute clang-99", "does not find the clang"},
	} {
		m := newMachine(t)
		m.pretend(c.tool, c.banner)
		tools, err := find(t.Context(), m.dir)
		m.must(err)
		if _, err := tools.Versions(t.Context()); err == nil || !strings.Contains(err.Error(), c.want) || hint.Of(err) == "" {
			t.Errorf("%s: the error is %v, want %q and a cure", c.banner, err, c.want)
		}
	}
}

func TestTheDebianPackageDependsOnEveryTool(t *testing.T) {
	m := machine{T: t, dir: t.TempDir()}
	control, err := os.ReadFile("../../../packaging/control")
	m.must(err)
	_, depends, _ := strings.Cut(string(control), "\nDepends:")
	depends, _, _ = strings.Cut(depends, "\n")
	for _, pkg := range m.missing().Packages {
		if !slices.Contains(strings.Fields(strings.ReplaceAll(depends, ",", "")), pkg) {
			t.Errorf("packaging/control lacks %s", pkg)
		}
	}
}

func TestSuppliers(t *testing.T) {
	got := Suppliers(t.Context(), []string{"-lresolv", "/usr/lib/libm.so.6", "-lnothing-has-this", "-l*"})
	if !slices.Equal(got, []string{"libc6-dev"}) {
		t.Errorf("the packages are %q", got)
	}
}
