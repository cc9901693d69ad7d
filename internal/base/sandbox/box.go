// Package sandbox runs every command that reads or executes a project's or a model's
// bytes, and is the host's only way to read what those commands wrote.
//
// A Box covers one workspace. Inside the sandbox the workspace always appears at the same
// short path, so builds never meet the spaces or accents of the real one, and recorded
// paths stay valid when the workspace moves.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"

	"harrow/internal/base/hint"
)

// SearchPath is the PATH of every sandboxed command. Only system folders are mounted.
const SearchPath = "/usr/local/bin:/usr/bin:/bin"

const guestRoot = "/harrow"

// Dir is a folder of the workspace, as a slash-separated path relative to it.
// It is the unit of mounting and of confinement: see [Box.ReadFile].
type Dir string

// Join returns a folder below d.
func (d Dir) Join(elem ...string) Dir { return Dir(path.Join(string(d), path.Join(elem...))) }

// File returns the file name below d.
func (d Dir) File(name string) File { return File{d, name} }

// File is a file below a Dir. Name may have several elements.
type File struct {
	Dir  Dir    `json:"dir"`
	Name string `json:"name"`
}

// Options are the user's choices. A project never gets to set them.
type Options struct {
	Disabled bool     // run commands directly, under the watchdog alone
	ReadOnly []string // host paths of dependencies, mounted where they are
}

// Box is the sandbox of one workspace. It is safe for concurrent use.
type Box struct {
	root    string
	options Options
}

// New returns the sandbox for the workspace at the absolute path root.
func New(root string, options Options) *Box { return &Box{root, options} }

// Protects is false if the user has switched the sandbox off.
func (b *Box) Protects() bool { return !b.options.Disabled }

// Path returns where commands see the folder.
func (b *Box) Path(d Dir) string {
	if b.options.Disabled {
		return b.Host(d)
	}
	return path.Join(guestRoot, string(d))
}

// FilePath returns where commands see the file.
func (b *Box) FilePath(f File) string { return path.Join(b.Path(f.Dir), f.Name) }

// Host returns the folder's real path, for messages and for folders no command writes.
func (b *Box) Host(d Dir) string { return filepath.Join(b.root, string(d)) }

// HostFile returns the file's real path, under the same terms as Host.
func (b *Box) HostFile(f File) string { return filepath.Join(b.Host(f.Dir), f.Name) }

// Within turns a path that a command printed into a name below d.
func (b *Box) Within(d Dir, printed string) (name string, ok bool) {
	return strings.CutPrefix(path.Clean(printed), b.Path(d)+"/")
}

// Check proves that commands can be started, and explains why not.
func (b *Box) Check(ctx context.Context) error {
	result, err := b.Run(ctx, Command{Args: []string{"true"}})
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return hint.Wrap(errors.New("the sandbox needs bubblewrap, which is not installed"),
			"run: sudo apt-get install bubblewrap")
	case err != nil:
		return err
	case !result.OK():
		return hint.Wrap(fmt.Errorf("the sandbox does not start: %s", result.Tail(1)), "%s", namespaceCure())
	}
	return nil
}

func namespaceCure() string {
	const lastResort = "\non a throwaway machine without privileges, --no-sandbox goes on unprotected"
	for _, block := range []struct{ setting, blocked, open string }{
		{"kernel.apparmor_restrict_unprivileged_userns", "1", "0"},
		{"kernel.unprivileged_userns_clone", "0", "1"},
		{"user.max_user_namespaces", "0", "15000"},
	} {
		value, err := os.ReadFile("/proc/sys/" + strings.ReplaceAll(block.setting, ".", "/"))
		if err == nil && strings.TrimSpace(string(value)) == block.blocked {
			return fmt.Sprintf("user namespaces are blocked; run: sudo sysctl -w %s=%s", block.setting, block.open) + lastResort
		}
	}
	return "bubblewrap needs user namespaces; start a container with --security-opt seccomp=unconfined " +
		"--security-opt apparmor=unconfined --security-opt systempaths=unconfined" + lastResort
}
