package toolchain

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"

	"harrow/internal/base/hint"
)

// MissingError names the Debian packages that would complete the toolchain.
type MissingError struct {
	Packages []string
	Unusable []string // why programs that are installed do not count
}

func (e *MissingError) Error() string {
	text := "missing tools: " + strings.Join(e.Packages, ", ")
	if len(e.Unusable) > 0 {
		text += " (" + strings.Join(e.Unusable, "; ") + ")"
	}
	return text
}

// Command returns the shell command that installs the packages.
func (e *MissingError) Command() string {
	return strings.Join(apt("update"), " ") + " && " + strings.Join(aptInstall(e.Packages), " ")
}

func apt(args ...string) []string {
	if os.Geteuid() != 0 {
		return append([]string{"sudo", "apt-get"}, args...)
	}
	return append([]string{"apt-get"}, args...)
}

func aptInstall(packages []string) []string {
	return append(apt("install", "-y", "--no-install-recommends"), packages...)
}

// Install is Find, but installs what is missing through apt, whose output goes to log.
func Install(ctx context.Context, log *os.File) (Tools, error) {
	// Only an installed AFL++ tells which LLVM it needs, so it has a pass to itself.
	for pass := range 2 {
		tools, err := Find(ctx)
		missing, ok := errors.AsType[*MissingError](err)
		if !ok {
			return tools, err
		}
		if _, err := exec.LookPath("apt-get"); err != nil {
			return tools, hint.Wrap(errors.New(missing.Error()+", and there is no apt to install them"),
				"install them with your system's package manager; docs/install.md lists them")
		}
		packages := missing.Packages
		if slices.Contains(packages, aflPackage) {
			packages = []string{aflPackage}
		}
		if pass == 0 {
			// One broken source fails the update, though the others may have all that is needed.
			_ = run(ctx, log, apt("update"))
		}
		if err := run(ctx, log, aptInstall(packages)); err != nil {
			return tools, hint.Wrap(err, "mend what it says above, or have an administrator run: %s", missing.Command())
		}
	}
	return Find(ctx)
}

func run(ctx context.Context, log *os.File, args []string) error {
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w", strings.Join(args, " "), err)
	}
	return nil
}

var (
	libraryName = regexp.MustCompile(`^(?:-l|lib)([\w+.-]+?)(?:\.a|\.so[.\d]*)?$`)
	supplier    = regexp.MustCompile(`(?m)^([a-z0-9][a-z0-9+.-]*-dev)[:,]`)
)

// Suppliers names the installed Debian packages that have the libraries, given as -l options or files.
func Suppliers(ctx context.Context, libraries []string) (packages []string) {
	for _, library := range libraries {
		if name := libraryName.FindStringSubmatch(path.Base(library)); name != nil {
			owners := output(ctx, "dpkg-query", "--search", "*/lib"+name[1]+".so", "*/lib"+name[1]+".a")
			if owner := supplier.FindStringSubmatch(owners); owner != nil && !slices.Contains(packages, owner[1]) {
				packages = append(packages, owner[1])
			}
		}
	}
	return packages
}
