package sandbox

import (
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// guardian is a shell that outlives a killed Harrow just long enough to end its commands'
// process groups. The parent-death signal alone is not enough: a bwrap that dies while it is
// starting leaves a child that waits for it for ever.
var guardian struct {
	sync.Mutex
	input  io.Writer // each line lists all the groups that run
	groups []int
}

const guardianScript = `while read -r line; do groups=$line; done; for group in $groups; do kill -s KILL -- "-$group"; done`

// guard has a process group ended if Harrow dies before it calls release. The guardian is a
// second line of defence, so commands run even if it cannot.
func guard(group int) (release func()) {
	tellGuardian(func(groups []int) []int { return append(groups, group) })
	return func() {
		tellGuardian(func(groups []int) []int { return slices.DeleteFunc(groups, func(g int) bool { return g == group }) })
	}
}

func tellGuardian(change func([]int) []int) {
	guardian.Lock()
	defer guardian.Unlock()
	guardian.groups = change(guardian.groups)
	if guardian.input != nil {
		_, _ = fmt.Fprintln(guardian.input, strings.Trim(fmt.Sprint(guardian.groups), "[]"))
	}
}

// startGuardian must come before the first command, which would be unguarded meanwhile.
var startGuardian = sync.OnceFunc(func() {
	cmd := exec.Command("/bin/sh", "-c", guardianScript)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = "/", []string{}, &syscall.SysProcAttr{Setsid: true}
	if input, err := cmd.StdinPipe(); err == nil && cmd.Start() == nil {
		guardian.input = input
	}
})
