package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"harrow/internal/crash/finding"
	"harrow/internal/flow/docket"
	"harrow/internal/flow/report"
	"harrow/internal/state/config"
	"harrow/internal/state/workspace"
)

// ruling has rule change what is stored of the finding that the arguments name, and then show the result.
func (a *app) ruling(ctx context.Context, args []string, rule func(docket.Docket, finding.ID) error, show func(report.Row) error) error {
	id, err := findingID(args[1])
	if err != nil {
		return err
	}
	return a.locking(ctx, args[0], func(ws *workspace.Workspace) error {
		if err := rule(docket.Of(ws), id); err != nil {
			return err
		}
		if err := report.WriteAll(ctx, ws); err != nil {
			return err
		}
		f, err := report.Load(ctx, ws, id)
		if err != nil {
			return err
		}
		return show(f.Row)
	})
}

func (a *app) acceptCommand() *cobra.Command {
	var reason string
	var undo bool
	command := &cobra.Command{
		Use:   "accept SOURCE ID --reason TEXT",
		Short: "Mark a finding as known and not to be mended, so that it fails no gate",
		Long: "Accept a finding in this workspace, and print the lines for harrow.yaml that accept it for everyone.\n" +
			"It stays in every list, with its reason.",
		Example: "  harrow accept . F3 --reason 'callers limit the depth'",
		Args:    exactly("SOURCE", "ID"),
		RunE: func(command *cobra.Command, args []string) error {
			if undo == (strings.TrimSpace(reason) != "") {
				return usageError("give either --reason or --undo")
			}
			var entries []finding.Acceptance
			return a.ruling(command.Context(), args, func(d docket.Docket, id finding.ID) (err error) {
				entries, err = d.Waive(command.Context(), id, reason)
				return err
			}, func(row report.Row) error { return a.showAccepted(row, entries, a.reference(args[0])) })
		},
	}
	command.Flags().StringVar(&reason, "reason", "", "why it will not be mended")
	command.Flags().BoolVar(&undo, "undo", false, "have it count again")
	return command
}

// showAccepted leaves standard output to the lines for harrow.yaml.
func (a *app) showAccepted(row report.Row, entries []finding.Acceptance, reference string) error {
	switch {
	case a.json:
		return printJSON(a, struct {
			report.Row
			Entries []finding.Acceptance `json:"entries"`
		}{row, entries})
	case row.Accepted == "":
		a.say("%s counts again.", row.ID)
	case len(entries) == 0:
		a.say("%s is still accepted by an entry of the configuration. Delete that, and run: harrow recheck %s", row.ID, reference)
	default:
		a.warn("%s is accepted here. To accept it for everyone, add this to %s and commit that:", row.ID, config.FileName)
		text, err := config.AcceptedLines(entries)
		a.say("%s", strings.TrimSpace(text))
		return err
	}
	return nil
}

func (a *app) markCommand() *cobra.Command {
	var verdict, original, reason string
	var undo bool
	command := &cobra.Command{
		Use:     "mark SOURCE ID",
		Short:   "Overrule a finding's verdict, or call it the duplicate of another",
		Long:    "Put your word in place of Harrow's or a model's, and of any earlier mark. No campaign changes it.",
		Example: "  harrow mark . F2 --verdict harness_bug --reason 'the manual rules out a null list'\n  harrow mark . F5 --duplicate-of F1",
		Args:    exactly("SOURCE", "ID"),
		RunE: func(command *cobra.Command, args []string) (err error) {
			mark := docket.Mark{Verdict: finding.Verdict(verdict), Reason: reason}
			switch {
			case undo == (verdict != "" || original != ""):
				return usageError("give --verdict or --duplicate-of, or else --undo")
			case verdict != "" && mark.Verdict.Rank() < 0:
				return usageError("--verdict is %q, but must be one of %s", verdict, finding.Verdicts)
			case original != "":
				if mark.DuplicateOf, err = findingID(original); err != nil {
					return err
				}
			}
			ctx := command.Context()
			return a.ruling(ctx, args, func(d docket.Docket, id finding.ID) error { return d.Mark(ctx, id, mark) }, func(row report.Row) error {
				if a.json {
					return printJSON(a, row)
				}
				a.say("%s is now %s, %s, %s. To read it: harrow findings %s %[1]s", row.ID, row.Standing(), row.Verdict, row.Severity, a.reference(args[0]))
				return nil
			})
		},
	}
	flags := command.Flags()
	flags.StringVar(&verdict, "verdict", "", "the `verdict` that is to stand")
	flags.StringVar(&original, "duplicate-of", "", "the `ID` of the open finding that has its cause")
	flags.StringVar(&reason, "reason", "", "why, for its report")
	flags.BoolVar(&undo, "undo", false, "take the mark back")
	return command
}
