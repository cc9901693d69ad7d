package build

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"harrow/internal/base/sandbox"
)

// understood matches the imports after which MemorySanitizer's knowledge is still right: the C library, which
// it intercepts; the support of the compiler; and of the C++ library its tables, and what throws or only sets itself up.
var understood = regexp.MustCompile(`@(GLIBC|GCC|CXXABI)_|^_ZT[ISV]|^_Z(n[wa]|d[la])|^_ZSt(\d+__throw_|9terminatev|21__glibcxx_assert_fail|7nothrow)|^_ZNSt(8ios_base4Init|9exceptionD)|^_ZSt21ios_base_library_init`)

// Uninstrumented says which code of a program cannot be built as the Memory variant, or is empty.
func (b *Builder) Uninstrumented(ctx context.Context, lib *Library, program sandbox.File) (string, error) {
	for _, unit := range lib.Units {
		if unit.Language == assembly {
			return printable(unit.File) + " is written in assembly", nil
		}
	}
	var listing bytes.Buffer
	result, err := b.runTool(ctx, sandbox.Command{
		Args: []string{b.Tools.Nm, "--dynamic", "--undefined-only", "--portability", b.Box.FilePath(program)},
		Read: []sandbox.Dir{program.Dir}, Stdout: &listing,
	})
	if err != nil {
		return "", err
	} else if !result.OK() {
		return "", errors.New(firstError(result))
	}
	for line := range strings.Lines(listing.String()) {
		if fields := strings.Fields(line); len(fields) > 1 && fields[1] == "U" && !understood.MatchString(fields[0]) {
			symbol, version, _ := strings.Cut(fields[0], "@")
			home := "a system library"
			if strings.Contains(version, "GLIBCXX") {
				home = "libstdc++"
			}
			return fmt.Sprintf("it calls %s in %s", printable(demangle.Filter(symbol, demangle.NoParams, demangle.NoTemplateParams)), home), nil
		}
	}
	for _, option := range lib.Link { // what an archive adds is no import
		if strings.HasSuffix(option, ".a") {
			return "it is linked with " + printable(option), nil
		}
	}
	return "", nil
}
