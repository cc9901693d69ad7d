package sandbox_test

import (
	"strings"
	"testing"

	"harrow/internal/base/sandbox"
	"harrow/internal/testbed"
)

// The arguments are all invalid, so a call that got through would do nothing.
const caller = `#include <errno.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>
#define TRY(call) printf(#call " %s\n", syscall(SYS_##call, -1L, 0L, 0L, 0L, 0L) < 0 && errno == ENOSYS ? "refused" : "answered")
int main(void) {
    TRY(bpf); TRY(keyctl); TRY(io_uring_setup); TRY(userfaultfd); TRY(mount); TRY(fsopen); TRY(close);
}
`

func TestNeedlessSystemCallsAreRefused(t *testing.T) {
	box := testbed.Box(t)
	testbed.Write(t, box, "in", testbed.Files{"caller.c": caller})
	output := testbed.Run(t, box, sandbox.Command{
		Args: shell(testbed.Tools(t).Clang + " " + box.Path("in") + "/caller.c -o caller && ./caller && echo $(ls /proc/self/fd)"),
		Read: []sandbox.Dir{"in"},
	})
	want := "bpf refused\nkeyctl refused\nio_uring_setup refused\nuserfaultfd refused\nmount refused\nfsopen refused\nclose answered\n0 1 2 3"
	if strings.TrimSpace(output) != want { // 3 is the folder that ls reads
		t.Errorf("got:\n%s", output)
	}
}
