package patch

import (
	"context"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"harrow/internal/base/sandbox"
	"harrow/internal/crash/finding"
	"harrow/internal/crash/replay"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/library/build"
	"harrow/internal/library/source"
	"harrow/internal/state/config"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
)

// normalize undoes what editors and chat windows do to a diff. Line ends in the source are
// matched whatever they are.
func normalize(diff string) string {
	diff = strings.ReplaceAll(strings.TrimPrefix(diff, "\uFEFF"), "\r\n", "\n")
	return strings.TrimSuffix(diff, "\n") + "\n"
}

func (a *attempt) tree() build.Tree {
	return build.Tree{Source: a.dir.Join("source"), Work: a.dir.Join("build")}
}

// reading is one way to understand a diff.
type reading struct {
	diff    string
	options []string
}

var firstLine = regexp.MustCompile(`(?m)^@@ -1[, ].*\n[ -]`)

// readings allow for paths without a/ and b/, for hunk headers that were counted by eye, and
// for a byte order mark in the source, which the diff's author could not see.
func readings(diff string) []reading {
	var all []reading
	for _, text := range slices.Compact([]string{diff, firstLine.ReplaceAllString(diff, "$0\uFEFF")}) {
		for _, strip := range []string{"-p1", "-p0"} {
			all = append(all, reading{text, []string{strip}}, reading{text, []string{strip, "--recount", "--unidiff-zero"}})
		}
	}
	return all
}

func (a *attempt) applies(ctx context.Context) (finding.Check, error) {
	box, copied := a.ws.Box, a.tree().Source
	if err := source.Copy(box, workspace.SourceDir, copied); err != nil {
		return finding.Check{}, err
	}
	complaint := ""
	for _, reading := range readings(a.diff) {
		var listing strings.Builder
		result, err := box.Run(ctx, sandbox.Command{
			Args: slices.Concat([]string{"git", "apply", "--apply", "--numstat", "-z", "--ignore-whitespace", "--whitespace=nowarn"}, reading.options),
			// Below someone's checkout, git would pass over every file in silence.
			Env:     []string{"GIT_CEILING_DIRECTORIES=" + box.Path(a.dir)},
			WorkDir: box.Path(copied), Write: []sandbox.Dir{copied},
			Stdin: strings.NewReader(reading.diff), Stdout: &listing,
		})
		if err != nil {
			return finding.Check{}, err
		}
		if result.OK() {
			for entry := range strings.SplitSeq(listing.String(), "\x00") {
				if fields := strings.SplitN(entry, "\t", 3); len(fields) == 3 { // lines added, lines deleted, name
					a.files = append(a.files, fields[2])
				}
			}
			return passed("It changes %s.", quoted(a.files))
		}
		if complaint == "" || strings.Contains(complaint, "No such file") && strings.Contains(result.Output, "does not apply") {
			complaint = result.Tail(4)
		}
	}
	return failed("It is no unified diff against the source as last fetched, with paths from the project's root:\n%s", complaint)
}

var (
	// blinding matches code that switches a sanitizer or an assertion off, or behaves differently under one.
	blinding = regexp.MustCompile(`no_sanitize\w*|no_address_safety\w*|disable_sanitizer\w*|no-sanitize|sanitize-(?:ignore|black)list|` +
		`__(?:asan|lsan|ubsan|sanitizer|afl|AFL|SANITIZE)_\w+|\b(?:A|L|UB)SAN_\w+|\w+_sanitizer\b|FUZZING_BUILD_MODE\w*|` +
		`(?:define\s+|-D)NDEBUG|(?:define|undef)\s+assert\b`)
	buildFile  = regexp.MustCompile(`(?i)(?:^|/)(?:(?:GNU)?makefile|CMakeLists\.txt|configure|meson)[^/]*$|\.(?:cmake|mk|am|ac|m4|sh)$`)
	addition   = regexp.MustCompile(`(?m)^\+(?:[ \t]*[^+/*\s]|[ \t]+[+*]\S)`) // of code
	relocation = regexp.MustCompile(`(?m)^(?:rename|copy) (?:from|old) |^GIT binary patch|^new (?:file )?mode 120000`)
)

func (a *attempt) staysInLibrary(context.Context) (finding.Check, error) {
	harnesses, err := source.Harnesses(a.ws.Box, workspace.SourceDir)
	if err != nil {
		return finding.Check{}, err
	}
	harnesses = append(harnesses, a.ws.Config.OwnHarnesses()...)
	for _, file := range a.files {
		isHarness := slices.ContainsFunc(harnesses, func(h source.Harness) bool { return path.Clean(h.File) == file })
		if isHarness || file == config.FileName || buildFile.MatchString(file) && !source.IsCode(file) && !source.IsHeader(file) || replay.Exercises(a.original.Library, file) {
			return failed("It changes `%s`. A patch may not touch harnesses, tests or the build, since they judge it.", file)
		}
	}
	if relocation.MatchString(a.diff) {
		return failed("It moves, copies or links a file, or has binary parts. Only changes of text are checked.")
	}
	for line := range strings.Lines(a.diff) {
		if word := blinding.FindString(line); word != "" && strings.HasPrefix(line, "+") && !strings.HasPrefix(line, "+++ ") {
			return failed("It adds `%s`. A patch may not switch a check off, or behave differently under one.", word)
		}
	}
	asserts := slices.ContainsFunc(a.failing(a.finding), func(v store.Variant) bool { return v.Crash.V.Class == sanitizer.Assertion })
	if asserts && !addition.MatchString(a.diff) {
		return failed("It adds no code, so it can only silence the assertion. Handle the case that the assertion rules out.")
	}
	return passed("It touches no harness, test or build file, and switches no sanitizer off.")
}

func (a *attempt) builds(ctx context.Context) (check finding.Check, err error) {
	a.library, err = a.original.Again(ctx, a.tree(), "")
	if failure, ok := errors.AsType[*build.Error](err); ok {
		return failed("The build fails: %s\n%s", failure.Reason, a.excerpt(failure.Tail))
	}
	if err != nil {
		return check, err
	}
	// A build goes on after errors, and is judged by the objects that it leaves.
	for _, unit := range a.original.Units {
		if a.ws.Box.Exists(a.tree().Source.File(unit.File)) && !slices.ContainsFunc(a.library.Units, func(u build.Unit) bool { return u.File == unit.File }) {
			return failed("`%s` no longer compiles.", unit.File)
		}
	}
	return passed("The library builds.")
}

// excerpt shortens a tool's output, and names files as the project does.
func (a *attempt) excerpt(log string) string {
	const most = 12
	lines := replay.Lines(strings.ReplaceAll(log, a.ws.Box.Path(a.tree().Root())+"/", ""))
	return strings.Join(lines[:min(most, len(lines))], "\n")
}

// quoted lists a few names as code.
func quoted(names []string) string {
	const most = 5
	text := "`" + strings.Join(names[:min(most, len(names))], "`, `") + "`"
	if len(names) > most {
		text += " and more"
	}
	return text
}
