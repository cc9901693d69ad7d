package patch

import (
	"bytes"
	"context"
	"errors"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/sourcegraph/go-diff/diff"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"harrow/internal/base/ctext"
	"harrow/internal/base/sandbox"
	"harrow/internal/crash/finding"
	"harrow/internal/crash/replay"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/library/build"
	"harrow/internal/library/built"
	"harrow/internal/library/source"
)

var colour = regexp.MustCompile(`\x1b\[[0-9;]*[mK]`)

// normalize undoes what editors, shells, terminals and chat windows do to a diff. Line ends in
// the source are matched whatever they are.
func normalize(diff string) string {
	// Without a byte order mark nothing is decoded, so text in any encoding stays as it is.
	if decoded, _, err := transform.String(unicode.BOMOverride(transform.Nop), diff); err == nil {
		diff = decoded
	}
	if strings.HasPrefix(diff, "\x1b[") || strings.Contains(diff, "\n\x1b[") { // no line of a diff starts so
		diff = colour.ReplaceAllString(diff, "")
	}
	return strings.TrimSuffix(strings.ReplaceAll(diff, "\r\n", "\n"), "\n") + "\n"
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
	box, copied := a.box, a.tree().Source
	if err := source.Copy(box, a.original.Tree.Source, copied); err != nil {
		return finding.Check{}, err
	}
	complaint := ""
	for _, reading := range readings(a.diff) {
		var listing strings.Builder
		args := slices.Concat([]string{"apply", "--apply", "--numstat", "-z", "--ignore-whitespace", "--whitespace=nowarn"}, reading.options)
		result, err := a.git(ctx, copied, reading.diff, &listing, args...)
		if err != nil {
			return finding.Check{}, err
		}
		if result.OK() {
			for entry := range strings.SplitSeq(listing.String(), "\x00") {
				if fields := strings.SplitN(entry, "\t", 3); len(fields) == 3 { // lines added, lines deleted, name
					a.files = append(a.files, fields[2])
				}
			}
			return a.restate(ctx)
		}
		if complaint == "" || strings.Contains(complaint, "No such file") && strings.Contains(result.Output, "does not apply") {
			complaint = result.Tail(4)
		}
	}
	return failed("It is no unified diff against the source as last fetched, with paths from the project's root:\n%s", complaint)
}

// restate replaces the diff, which some reading has applied, by the one that git writes for what it did.
func (a *attempt) restate(ctx context.Context) (finding.Check, error) {
	if relocation.MatchString(a.diff) { // which the next check refuses
		return passed("It applies.")
	}
	sides := a.dir.Join("sides")
	if err := errors.Join(a.box.Make(sides.Join("a")), a.box.Make(sides.Join("b"))); err != nil {
		return finding.Check{}, err
	}
	for _, name := range a.files {
		before, errBefore := a.box.ReadFile(a.original.Tree.Source.File(name), built.MaxSourceFile)
		after, errAfter := a.box.ReadFile(a.tree().Source.File(name), built.MaxSourceFile)
		var err error
		if errBefore == nil {
			err = a.box.WriteFile(sides.Join("a").File(name), before)
		}
		if errAfter == nil {
			after = withLineEndsOf(before, after)
			err = errors.Join(err, a.box.WriteFile(sides.Join("b").File(name), after), a.box.WriteFile(a.tree().Source.File(name), after))
		}
		if err != nil {
			return finding.Check{}, err
		}
	}
	var exact strings.Builder
	if _, err := a.git(ctx, sides, "", &exact, "diff", "--no-index", "--no-prefix", "--no-renames", "--text", "a", "b"); err != nil {
		return finding.Check{}, err
	}
	if exact.Len() == 0 {
		return failed("It changes nothing.")
	}
	result, err := a.git(ctx, a.original.Tree.Source, exact.String(), io.Discard, "apply", "--check", "--whitespace=nowarn")
	if err != nil {
		return finding.Check{}, err
	}
	if !result.OK() {
		return failed("What it does cannot be written as a diff that `git apply` takes:\n%s", result.Tail(4))
	}
	a.diff = exact.String()
	return passed("It changes %s.", quoted(a.files))
}

// withLineEndsOf gives added lines CRLF in a file that has no other line ends.
func withLineEndsOf(before, after []byte) []byte {
	crlf, lf := []byte("\r\n"), []byte("\n")
	if n := bytes.Count(before, crlf); n == 0 || n < bytes.Count(before, lf) {
		return after
	}
	return bytes.ReplaceAll(bytes.ReplaceAll(after, crlf, lf), lf, crlf)
}

// git runs in a folder, which it may change only if that is the copy.
func (a *attempt) git(ctx context.Context, in sandbox.Dir, input string, output io.Writer, args ...string) (sandbox.Result, error) {
	command := sandbox.Command{
		Args: append([]string{"git"}, args...), WorkDir: a.box.Path(in), Read: []sandbox.Dir{in}, Stdin: strings.NewReader(input), Stdout: output,
		// Below someone's checkout, git would pass over every file in silence.
		Env: []string{"GIT_CEILING_DIRECTORIES=" + path.Dir(a.box.Path(in))},
	}
	if in == a.tree().Source {
		command.Read, command.Write = nil, command.Read
	}
	return a.box.Run(ctx, command)
}

// additions returns the lines that a diff adds.
func additions(text string) (lines []string, err error) {
	files, err := diff.ParseMultiFileDiffOptions([]byte(text), diff.ParseOptions{KeepCR: true})
	for _, file := range files {
		for _, hunk := range file.Hunks {
			for line := range strings.Lines(string(hunk.Body)) {
				if added, ok := strings.CutPrefix(line, "+"); ok {
					lines = append(lines, added)
				}
			}
		}
	}
	return lines, err
}

var (
	// blinding matches code that switches a sanitizer or an assertion off, or behaves differently under one.
	blinding = regexp.MustCompile(`no_sanitize\w*|no_address_safety\w*|disable_sanitizer\w*|no-sanitize|sanitize-(?:ignore|black)list|` +
		`__(?:asan|lsan|ubsan|sanitizer|afl|AFL|SANITIZE)_\w+|\b(?:A|L|UB)SAN_\w+|\w+_sanitizer\b|FUZZING_BUILD_MODE\w*|` +
		`(?:define\s+|-D)NDEBUG|(?:define|undef)\s+assert\b`)
	buildFile  = regexp.MustCompile(`(?i)(?:^|/)(?:(?:GNU)?makefile|CMakeLists\.txt|configure|meson)[^/]*$|\.(?:cmake|mk|am|ac|m4|sh)$`)
	relocation = regexp.MustCompile(`(?m)^(?:rename|copy) (?:from|old) |^GIT binary patch|^new (?:file )?mode 120000`)
)

func (a *attempt) staysInLibrary(context.Context) (finding.Check, error) {
	for _, file := range a.files {
		protected := slices.ContainsFunc(a.Protected, func(name string) bool { return path.Clean(name) == file })
		if protected || buildFile.MatchString(file) && !source.IsCode(file) && !source.IsHeader(file) || replay.Exercises(a.original.Library, file) {
			return failed("It changes `%s`. A patch may not touch harnesses, tests or the build, since they judge it.", file)
		}
	}
	if relocation.MatchString(a.diff) {
		return failed("It moves, copies or links a file, or has binary parts. Only changes of text are checked.")
	}
	added, err := additions(a.diff)
	if err != nil {
		return finding.Check{}, err
	}
	code := strings.Join(added, "")
	if word := blinding.FindString(code); word != "" {
		return failed("It adds `%s`. A patch may not switch a check off, or behave differently under one.", word)
	}
	if a.Finding.Class == sanitizer.Assertion && strings.TrimSpace(ctext.Code(code)) == "" {
		return failed("It adds no code, so it can only silence the assertion. Handle the case that the assertion rules out.")
	}
	return passed("It touches no harness, test or build file, and switches no sanitizer off.")
}

func (a *attempt) builds(ctx context.Context) (check finding.Check, err error) {
	library, err := a.original.Again(ctx, a.tree(), "")
	if failure, ok := errors.AsType[*build.Error](err); ok {
		return failed("The build fails: %s\n%s", failure.Reason, a.excerpt(failure.Tail))
	}
	if err != nil {
		return check, err
	}
	// A build goes on after errors, and is judged by the objects that it leaves.
	for _, unit := range a.original.Units {
		if a.box.Exists(a.tree().Source.File(unit.File)) && !slices.ContainsFunc(library.Units, func(u build.Unit) bool { return u.File == unit.File }) {
			return failed("`%s` no longer compiles.", unit.File)
		}
	}
	a.patched = &replay.Bench{Library: library, Findings: a.Bench.Findings, InUse: a.Bench.InUse}
	return passed("The library builds.")
}

// excerpt shortens a tool's output, and names files as the project does.
func (a *attempt) excerpt(log string) string {
	const most = 12
	lines := replay.Lines(strings.ReplaceAll(log, a.box.Path(a.tree().Root())+"/", ""))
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
