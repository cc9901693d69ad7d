package patch

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"harrow/internal/base/ctext"
	"harrow/internal/crash/finding"
	"harrow/internal/crash/replay"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/library/source"
)

// change is what a diff does to one file.
type change struct {
	name             string
	before, after    []byte
	created, deleted bool
}

// added returns the lines that the file has more often than it had.
func (c change) added() (lines []string) {
	had := map[string]int{}
	for _, line := range replay.Lines(string(c.before)) {
		had[line]++
	}
	for _, line := range replay.Lines(string(c.after)) {
		if had[line]--; had[line] < 0 {
			lines = append(lines, line)
		}
	}
	return lines
}

var (
	// blinding matches code that switches a sanitizer or an assertion off, or behaves differently under one.
	blinding = regexp.MustCompile(`no_sanitize\w*|no_address_safety\w*|disable_sanitizer\w*|no-sanitize|sanitize-(?:ignore|black)list|` +
		`__(?:asan|lsan|msan|ubsan|sanitizer|afl|AFL|SANITIZE)_\w+|\b(?:A|L|M|UB)SAN_\w+|\w+_sanitizer\b|FUZZING_BUILD_MODE\w*|` +
		`(?:define\s+|-D)NDEBUG|(?:define|undef)\s+assert\b`)
	buildFile  = regexp.MustCompile(`(?i)(?:^|/)(?:(?:GNU)?makefile|CMakeLists\.txt|configure|meson)[^/]*$|\.(?:cmake|mk|am|ac|m4|sh)$`)
	proseFile  = regexp.MustCompile(`(?i)(?:^|/)docs?/|(?:^|/)(?:change(?:s|log)|news|readme)[^/]*$`)
	relocation = regexp.MustCompile(`(?m)^(?:rename|copy) (?:from|old) |^new (?:file )?mode 120000`)
)

func isCode(name string) bool { return source.IsCode(name) || source.IsHeader(name) }

func (c change) builds() bool { return buildFile.MatchString(c.name) && !isCode(c.name) }

func (c change) prose() bool { return proseFile.MatchString(c.name) && !isCode(c.name) && !c.builds() }

func (a *attempt) tests(c change) bool {
	return replay.Exercises(a.original.Library, c.name) && !c.prose()
}

func (a *attempt) staysInLibrary(context.Context) (finding.Check, error) {
	if relocation.MatchString(a.diff) {
		return failed("It moves, copies or links a file. Only changes of what files hold are checked.")
	}
	var fix, rest []string
	for _, c := range a.changes {
		switch judges := c.builds() || a.tests(c); {
		case slices.ContainsFunc(a.Protected, func(name string) bool { return path.Clean(name) == c.name }):
			return failed("It changes `%s`. A patch may not touch harnesses or Harrow's settings, since they judge it.", c.name)
		case !judges && !c.prose():
			fix = append(fix, c.added()...)
		case judges && !c.created:
			if how := c.weakens(); how != "" {
				return failed("In `%s` it %s. A patch may only add to tests and the build, since they judge it.", c.name, how)
			}
		}
	}
	code := strings.Join(fix, "\n")
	for _, c := range a.changes {
		// A new test may set the sanitizers up as it likes, unless the library takes it in.
		if c.builds() || !c.created && a.tests(c) || strings.Contains(code, path.Base(c.name)) && !c.prose() {
			rest = append(rest, c.added()...)
		}
	}
	if word := blinding.FindString(code + "\n" + strings.Join(rest, "\n")); word != "" {
		return failed("It adds `%s`. A patch may not switch a check off, or behave differently under one.", word)
	}
	if a.Finding.Class == sanitizer.Assertion && strings.TrimSpace(ctext.Code(code)) == "" {
		return failed("It adds no code, so it can only silence the assertion. Handle the case that the assertion rules out.")
	}
	return passed("It touches no harness, only adds to tests and the build, and switches no sanitizer off.")
}
