package sandbox

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// The guardian is a shell that outlives a killed Harrow just long enough to end its commands'
// process groups. The parent-death signal alone is not enough: a bwrap that dies while it is
// starting leaves a child that waits for it for ever.
const guardianScript = `while read -r change group; do
	case "$change$groups" in
	+*) groups="$groups<$group>" ;;
	*"<$group>"*) groups="${groups%%"<$group>"*}${groups#*"<$group>"}" ;;
	esac
done
IFS='<>'
for group in $groups; do [ -z "$group" ] || kill -s KILL -- "-$group"; done`

// guardian starts it on first use, and returns its input.
var guardian = sync.OnceValues(func() (*os.File, error) {
	// Descriptors that Harrow inherited would pass into every command. Kernels before 5.11 cannot stop that.
	_ = unix.CloseRange(3, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC)
	output, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command("/bin/sh", "-c", guardianScript)
	cmd.Stdin, cmd.Dir, cmd.Env, cmd.SysProcAttr = output, "/", []string{}, &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return input, output.Close()
})

// guard makes cmd report to the guardian before it does anything else, so that there is no
// moment at which it is unknown. Call release once it has ended.
func guard(cmd *exec.Cmd) (release func(), err error) {
	input, err := guardian()
	cmd.Args = append([]string{"sh", "-c", `echo + $$ >&3; unset PWD; exec "$@" 3>&-`, "sh", cmd.Path}, cmd.Args[1:]...)
	cmd.Path, cmd.ExtraFiles = "/bin/sh", append([]*os.File{input}, cmd.ExtraFiles...)
	return func() { _, _ = fmt.Fprintln(input, "-", cmd.Process.Pid) }, err // a guardian that is gone needs no telling
}
