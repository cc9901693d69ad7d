package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"harrow/internal/base/hint"
	"harrow/internal/crash/finding"
	"harrow/internal/crash/patch"
	"harrow/internal/flow/campaign"
	"harrow/internal/flow/docket"
	"harrow/internal/flow/report"
	"harrow/internal/flow/rules"
	"harrow/internal/state/workspace"
)

func (a *app) recheckCommand() *cobra.Command {
	var flags machineFlags
	command := &cobra.Command{
		Use:   "recheck SOURCE",
		Short: "Rebuild today's source and replay the known findings, without fuzzing",
		Args:  exactly("SOURCE"),
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			return a.writing(ctx, args[0], flags, func(ctx context.Context, ws *workspace.Workspace) error { return a.recheck(ctx, ws) })
		},
	}
	flags.addTo(command)
	return command
}

func (a *app) recheck(ctx context.Context, ws *workspace.Workspace) error {
	before, err := report.Findings(ctx, ws)
	if err != nil {
		return err
	}
	if err := campaign.Recheck(ctx, ws, rules.New(ws)); err != nil {
		return err
	}
	rows, err := report.Findings(ctx, ws)
	switch err := errors.Join(err, a.warnIdle(ctx, ws)); {
	case err != nil:
		return err
	case a.json:
		return printJSON(a, rows)
	case len(rows) == 0:
		a.say("No findings to recheck.")
	}
	var table [][]string
	for _, r := range rows {
		table = append(table, []string{r.ID.String(), change(before, r), string(r.Verdict), r.Title, r.Position()})
	}
	a.table(table)
	for _, r := range rows {
		if r.Note != "" {
			a.say("%s: %s", r.ID, report.Line(r.Note))
		}
	}
	return nil
}

// change says what a recheck made of a finding.
func change(before []report.Row, now report.Row) string {
	i := slices.IndexFunc(before, func(r report.Row) bool { return r.ID == now.ID })
	switch {
	case i < 0:
		return "new"
	case before[i].Status == now.Status:
		return "still " + string(now.Status)
	case now.Status == finding.Open:
		return "reopened"
	}
	return string(now.Status)
}

// onFinding returns a command's action on the finding that its first two arguments name, with
// the source as last fetched built.
func (a *app) onFinding(flags *machineFlags, use func(context.Context, *workspace.Workspace, finding.ID) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		id, err := findingID(args[1])
		if err != nil {
			return err
		}
		ctx := command.Context()
		return a.writing(ctx, args[0], *flags, func(ctx context.Context, ws *workspace.Workspace) error {
			if _, err := ws.Store.Finding(ctx, id); err != nil {
				return err
			}
			if err := campaign.Rebuild(ctx, ws, rules.New(ws)); err != nil {
				return err
			}
			return use(ctx, ws, id)
		})
	}
}

func (a *app) reproCommand() *cobra.Command {
	var flags machineFlags
	command := &cobra.Command{
		Use:   "repro SOURCE ID",
		Short: "Run one finding and show the sanitizer's output",
		Long: "Run a finding's input on the source as last fetched; `harrow recheck` fetches today's.\n" +
			"The exit status is 0 if the finding's fault happened, and 1 if not.",
		Args: exactly("SOURCE", "ID"),
		RunE: a.onFinding(&flags, a.repro),
	}
	flags.addTo(command)
	return command
}

func (a *app) repro(ctx context.Context, ws *workspace.Workspace, id finding.ID) error {
	run, err := docket.Of(ws).Repro(ctx, id)
	if err != nil {
		return err
	}
	if a.json {
		err = printJSON(a, run)
	} else if run.Failed {
		a.say("%s", strings.TrimSpace(report.Printable(run.Log)))
	}
	switch {
	case err != nil || run.Same:
		return err
	case run.Failed:
		return fmt.Errorf("the input of %s now meets another fault", id)
	}
	return fmt.Errorf("%s does not happen: its input runs clean on the source as last fetched", id)
}

func (a *app) verifyPatchCommand() *cobra.Command {
	var flags machineFlags
	command := &cobra.Command{
		Use:   "verify-patch SOURCE ID FILE",
		Short: "Put a diff through the patch checks",
		Long: "Check a unified diff on a copy of the source as last fetched, so the fix may already be in your\n" +
			"working tree. FILE may be - for standard input, or else a commit. The exit status is 1 if a check fails.",
		Example: "  git diff | harrow verify-patch . F1 -\n  harrow verify-patch . F1 HEAD",
		Args:    exactly("SOURCE", "ID", "FILE"),
		RunE: func(command *cobra.Command, args []string) error {
			diff, err := readDiff(command.InOrStdin(), args[2])
			unread := hint.Wrap(err, "FILE is a unified diff, as `git diff` writes, or a commit")
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return unread
			}
			return a.onFinding(&flags, func(ctx context.Context, ws *workspace.Workspace, id finding.ID) error {
				if err != nil {
					if diff, err = diffOfCommit(ctx, ws, args[2]); err != nil {
						return errors.Join(unread, err)
					}
				}
				return a.verifyPatch(ctx, ws, id, diff)
			})(command, args)
		},
	}
	flags.addTo(command)
	return command
}

func diffOfCommit(ctx context.Context, ws *workspace.Workspace, ref string) (string, error) {
	history, err := ws.History(ctx)
	if err != nil {
		return "", err
	}
	hash, err := history.Resolve(ctx, ref)
	if err != nil {
		return "", err
	}
	return history.Diff(ctx, hash)
}

func readDiff(from io.Reader, name string) (diff string, err error) {
	if name != "-" {
		file, openErr := os.Open(name)
		if openErr != nil {
			return "", openErr
		}
		defer func() { err = errors.Join(err, file.Close()) }()
		from = file
	}
	text, err := io.ReadAll(io.LimitReader(from, patch.MaxSize+1))
	if err == nil && strings.TrimSpace(string(text)) == "" {
		err = errors.New("the diff is empty")
	}
	return string(text), err
}

func (a *app) verifyPatch(ctx context.Context, ws *workspace.Workspace, id finding.ID, diff string) error {
	a.warn("Checking the patch on a copy of the source. That takes a build, the tests and a short fuzz.")
	if err := docket.Of(ws).Recheck(ctx); err != nil { // in case a run was cut off after its fetch
		return err
	}
	result, err := docket.Of(ws).VerifyPatch(ctx, id, "", diff)
	if err != nil {
		return err
	}
	if err := report.WriteAll(ctx, ws); err != nil {
		return err
	}
	if a.json {
		err = printJSON(a, result)
	} else {
		a.printChecks(result)
	}
	if i := slices.IndexFunc(result.Checks, func(c finding.Check) bool { return c.Outcome == finding.Failed }); i >= 0 {
		return fmt.Errorf("the patch failed the check %q", result.Checks[i].Name)
	}
	return err
}

func (a *app) printChecks(result finding.Patch) {
	for _, check := range result.Checks {
		a.say("%-8s %-21s %s", check.Outcome, check.Name, strings.ReplaceAll(report.Printable(check.Detail), "\n", "\n         "))
	}
	if result.Passed {
		a.say("\nThe patch passed. It still needs human review.")
	}
	for _, id := range result.AlsoMends {
		if result.OneEdit() {
			a.say("It also stops %s, which is likely a duplicate.", id)
		} else {
			a.say("It also stops %s, perhaps by another of its edits.", id)
		}
	}
}
