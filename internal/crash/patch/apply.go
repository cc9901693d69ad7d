package patch

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"harrow/internal/base/sandbox"
	"harrow/internal/crash/finding"
	"harrow/internal/crash/replay"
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
					a.changes = append(a.changes, change{name: fields[2]})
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
	// A series of commits may change a file twice.
	slices.SortFunc(a.changes, func(x, y change) int { return strings.Compare(x.name, y.name) })
	a.changes = slices.CompactFunc(a.changes, func(x, y change) bool { return x.name == y.name })
	for i := range a.changes {
		if err := a.read(&a.changes[i], sides); err != nil {
			return finding.Check{}, err
		}
	}
	var exact strings.Builder
	if _, err := a.git(ctx, sides, "", &exact, "diff", "--no-index", "--no-prefix", "--no-renames", "--binary", "a", "b"); err != nil {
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
	return passed("It changes %s.", quoted(a.files()))
}

// read fills in both sides of a change, and lays them in the folders a and b of sides.
func (a *attempt) read(c *change, sides sandbox.Dir) (err error) {
	old, now := a.original.Tree.Source.File(c.name), a.tree().Source.File(c.name)
	before, errBefore := a.box.ReadFile(old, built.MaxSourceFile)
	after, errAfter := a.box.ReadFile(now, built.MaxSourceFile)
	c.before, c.after, c.created, c.deleted = before, withLineEndsOf(before, after), errBefore != nil, errAfter != nil
	if !c.created {
		err = a.writeLike(old, sides.Join("a").File(c.name), c.before)
	}
	if !c.deleted {
		err = errors.Join(err, a.writeLike(now, sides.Join("b").File(c.name), c.after), a.writeLike(now, now, c.after))
	}
	return err
}

// writeLike writes a file that is a program if the model is.
func (a *attempt) writeLike(model, file sandbox.File, content []byte) error {
	if info, err := os.Lstat(a.box.HostFile(model)); err == nil && info.Mode()&0o100 != 0 {
		return a.box.WriteProgram(file, content)
	}
	return a.box.WriteFile(file, content)
}

func (a *attempt) files() (names []string) {
	for _, c := range a.changes {
		names = append(names, c.name)
	}
	return names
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

func (a *attempt) builds(ctx context.Context) (check finding.Check, err error) {
	library, err := a.original.Again(ctx, a.tree(), a.original.Recipe)
	if failure, ok := errors.AsType[*build.Error](err); ok {
		return failed("The build fails: %s\n%s", failure.Reason, a.excerpt(failure.Tail))
	}
	if err != nil {
		return check, err
	}
	// A build goes on after errors, and is judged by the objects that it leaves.
	for _, unit := range a.original.Units {
		i := slices.IndexFunc(library.Units, func(u build.Unit) bool { return u.File == unit.File })
		if i < 0 && a.box.Exists(a.tree().Source.File(unit.File)) {
			return failed("`%s` no longer compiles.", unit.File)
		}
		if i >= 0 && slices.ContainsFunc(a.changes, change.builds) && flagsOf(a.original, unit) != flagsOf(library, library.Units[i]) {
			return failed("It changes the flags with which `%s` is compiled. A fix must be in the code.", unit.File)
		}
	}
	a.patched = &replay.Bench{Library: library, Findings: a.Bench.Findings, InUse: a.Bench.InUse}
	return passed("The library builds.")
}

// flagsOf is equal for units of two trees that are compiled alike.
func flagsOf(library *built.Library, unit build.Unit) string {
	return strings.ReplaceAll(strings.Join(unit.Flags, "\x00"), library.Box.Path(library.Tree.Work), "")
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
