package sandbox

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// refusedCalls open large parts of the kernel, and no build or target needs them. ptrace stays, for LSan.
var refusedCalls = []uint32{
	unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN, unix.SYS_USERFAULTFD,
	unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY,
	unix.SYS_IO_URING_SETUP, unix.SYS_IO_URING_ENTER, unix.SYS_IO_URING_REGISTER,
	unix.SYS_MOUNT, unix.SYS_UMOUNT2, unix.SYS_PIVOT_ROOT, unix.SYS_MOUNT_SETATTR, unix.SYS_MOVE_MOUNT,
	unix.SYS_OPEN_TREE, unix.SYS_OPEN_TREE_ATTR, unix.SYS_FSOPEN, unix.SYS_FSCONFIG, unix.SYS_FSMOUNT, unix.SYS_FSPICK,
	unix.SYS_OPEN_BY_HANDLE_AT, unix.SYS_INIT_MODULE, unix.SYS_FINIT_MODULE, unix.SYS_DELETE_MODULE, unix.SYS_KEXEC_LOAD,
}

// conventions are the kernel's names for the ways to call it.
var conventions = map[string]uint32{
	"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64, "riscv64": unix.AUDIT_ARCH_RISCV64,
	"ppc64le": unix.AUDIT_ARCH_PPC64LE, "s390x": unix.AUDIT_ARCH_S390X, "loong64": unix.AUDIT_ARCH_LOONGARCH64,
	"386": unix.AUDIT_ARCH_I386, "arm": unix.AUDIT_ARCH_ARM,
}

// filterDescriptor is where bwrap finds the filter: after the standard three, and the guardian's.
const filterDescriptor = "4"

// filterProgram answers ENOSYS, on which programs fall back as on an old kernel. It looks at no
// argument, so the kernel remembers each answer instead of running it. Calls by another convention
// (i386, x32) have other numbers, and are all refused.
func filterProgram(convention uint32) []unix.SockFilter {
	const numberAt, conventionAt, firstX32 = 0, 4, 1 << 30
	load := func(offset uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
	}
	refuse := unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)}
	program := []unix.SockFilter{
		load(conventionAt), {Code: unix.BPF_JMP | unix.BPF_JEQ, K: convention, Jt: 1}, refuse,
		load(numberAt), {Code: unix.BPF_JMP | unix.BPF_JGE, K: firstX32, Jf: 1}, refuse,
	}
	for _, call := range refusedCalls {
		program = append(program, unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ, K: call, Jf: 1}, refuse)
	}
	return append(program, unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW})
}

// openFilter returns a pipe from which one bwrap can read the filter.
func openFilter() (*os.File, error) {
	convention, known := conventions[runtime.GOARCH]
	if !known {
		return nil, fmt.Errorf("the sandbox has no system-call filter for %s", runtime.GOARCH)
	}
	output, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	if err := errors.Join(binary.Write(input, binary.NativeEndian, filterProgram(convention)), input.Close()); err != nil {
		return nil, errors.Join(err, output.Close())
	}
	return output, nil
}
