package sandbox

import (
	"cmp"
	"os"
	"os/exec"
	"strings"
)

// systemPaths is all that a command sees of the host. Most of /etc stays out: it holds
// password hashes, host keys and the credentials of package mirrors.
var systemPaths = []string{
	"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64",
	"/etc/alternatives", "/etc/ld.so.cache", "/etc/ld.so.conf", "/etc/ld.so.conf.d",
}

var networkPaths = []string{"/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf", "/etc/ssl/certs"}

// process returns the host process for c, whose private temporary folder is tmp.
func (b *Box) process(c Command, tmp Dir) *exec.Cmd {
	guestTmp := "/tmp"
	if b.options.Disabled {
		guestTmp = b.Host(tmp)
	}
	// env(1) looks the program up in the sandbox's PATH, and keeps c.Env away from bwrap itself.
	args := []string{"/usr/bin/env", "-i", "PATH=" + SearchPath, "LC_ALL=C.UTF-8", "HOME=" + guestTmp, "TMPDIR=" + guestTmp}
	args = append(args, c.Env...)
	if strings.Contains(c.Args[0], "=") { // env(1) would take it for one more variable
		args = append(args, "/bin/sh", "-c", `exec "$@"`, "sh")
	}
	args = append(args, c.Args...)
	workDir := cmp.Or(c.WorkDir, guestTmp)

	var cmd *exec.Cmd
	if b.options.Disabled {
		cmd = exec.Command(args[0], args[1:]...)
		cmd.Dir = workDir
	} else {
		cmd = exec.Command("bwrap", append(b.bwrapArgs(c, tmp, workDir), args...)...)
	}
	cmd.Env = []string{} // bwrap's own environment is readable inside, as /proc/1/environ
	return cmd
}

func (b *Box) bwrapArgs(c Command, tmp Dir, workDir string) []string {
	args := []string{"--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL", "--hostname", "harrow", "--seccomp", filterDescriptor}
	for _, p := range systemPaths {
		if target, err := os.Readlink(p); err == nil {
			args = append(args, "--symlink", target, p)
		} else {
			args = append(args, "--ro-bind-try", p, p)
		}
	}
	if c.Network {
		args = append(args, "--share-net")
		for _, p := range networkPaths {
			args = append(args, "--ro-bind-try", p, p)
		}
	}
	// Every writable place is a real folder, where the watchdog can weigh it.
	args = append(args, "--proc", "/proc", "--dev", "/dev", "--bind", b.Host(tmp), "/dev/shm", "--bind", b.Host(tmp), "/tmp")
	for _, paths := range [][]string{b.options.ReadOnly, c.HostPaths} {
		for _, p := range paths {
			args = append(args, "--ro-bind", p, p)
		}
	}
	for _, d := range c.Read {
		args = append(args, "--ro-bind", b.Host(d), b.Path(d))
	}
	for _, d := range c.Write {
		args = append(args, "--bind", b.Host(d), b.Path(d))
	}
	return append(args, "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", workDir, "--")
}
