package toolchain

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"harrow/internal/base/hint"
)

// oldestAFL is the first major version with the options that Harrow passes.
const oldestAFL = 4

var (
	aflVersion   = regexp.MustCompile(`afl-\w+\s?\+\+(\d+\.\d+\w*)`)
	clangVersion = regexp.MustCompile(`clang version ([\d.]+)`)
	bwrapVersion = regexp.MustCompile(`bubblewrap ([\d.]+)`)
)

func aflOf(ctx context.Context, program string) string {
	return capture(aflVersion, output(ctx, program, "-h"))
}

// Versions names the releases of the tools. The error says which of them do not belong
// together, beyond what Find has seen.
func (t Tools) Versions(ctx context.Context) (string, error) {
	text := fmt.Sprintf("AFL++ %s, LLVM %s", t.AFL, capture(clangVersion, output(ctx, t.Clang, "--version")))
	if bwrap := capture(bwrapVersion, output(ctx, "bwrap", "--version")); bwrap != "" {
		text += ", bubblewrap " + bwrap
	}
	major, _, _ := strings.Cut(t.AFL, ".")
	if n, err := strconv.Atoi(major); err != nil || n < oldestAFL {
		return text, hint.Wrap(fmt.Errorf("%s is not AFL++ %d or newer", t.AFLFuzz, oldestAFL),
			"install a newer AFL++ into /usr/local, or use Debian 12 or later")
	}
	for _, tool := range []string{t.AFLFast, t.AFLTmin} {
		if other := aflOf(ctx, tool); other != "" && other != t.AFL {
			return text, hint.Wrap(fmt.Errorf("%s is of AFL++ %s, but %s is of %s", t.AFLFuzz, t.AFL, tool, other),
				"keep one AFL++: remove the other from /usr/local, or remove the package")
		}
	}
	if llvmOf(ctx, t.AFLFast) == "" {
		return text, hint.Wrap(fmt.Errorf("%s does not find the clang that it was built for", t.AFLFast),
			"install AFL++ again, with the LLVM that this machine has now")
	}
	return text, nil
}
