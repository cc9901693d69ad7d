package cli

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"harrow/internal/flow/report"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
)

func (a *app) statusCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "status [SOURCE]",
		Short: "Show a project's state, coverage and harnesses, or list the projects",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			if len(args) == 0 && a.name == "" {
				return a.listProjects(ctx)
			}
			return a.reading(ctx, append(args, "SOURCE")[0], func(ws *workspace.Workspace) error {
				status, err := ws.Status(ctx)
				if err != nil {
					return err
				}
				if a.json {
					return printJSON(a, status)
				}
				a.showStatus(status)
				return nil
			})
		},
	}
}

func (a *app) showStatus(s workspace.Status) {
	state := string(s.State)
	if s.State != store.Finished {
		state += fmt.Sprintf(", in the %s stage", s.Stage)
	}
	if s.Busy {
		state += "; another command is at work"
	}
	source := s.Source
	if s.Commit != "" {
		source += fmt.Sprintf(" at %.12s", s.Commit)
	}
	if s.Dirty {
		source += ", with uncommitted changes"
	}
	facts := [][]string{
		{"Project", s.Name}, {"Source", source},
		{"Campaign", fmt.Sprintf("%d: %s", s.Campaign, state)},
		{"Planner", fmt.Sprintf("%s, $%.2f", s.Planner, s.CostUSD)},
		{"Fuzzing", fmt.Sprintf("%s, %s", seconds(s.Progress.Seconds), count(int(s.Progress.Execs), "execution"))},
		{"Coverage", coverageText(s.Coverage)},
	}
	if s.Outlook != nil {
		facts = append(facts, []string{"Outlook", report.Outlook(*s.Outlook)})
	}
	if q := s.Queue; q != nil {
		facts = append(facts, []string{"Queue", fmt.Sprintf("%s running and %d waiting; %d waiting of all campaigns", count(q.Running, "round"), q.Waiting, q.Depth)})
		if q.WaitsFor != "" {
			facts = append(facts, []string{"Waits for", q.WaitsFor})
		}
	}
	if s.Failure != "" {
		facts = append(facts, []string{"Failure", fmt.Sprintf("%.300s", s.Failure)})
	}
	a.table(facts)
	a.sayMissing(s, math.MaxInt)
	if s.Queue != nil && len(s.Queue.Workers) > 0 {
		a.showWorkers(s.Queue.Workers)
	}
	if len(s.Harnesses) == 0 {
		return
	}
	table := [][]string{{"HARNESS", "STATE", "ORIGIN", "ROUNDS", "CORPUS", "LINES"}}
	for _, h := range s.Harnesses {
		table = append(table, []string{
			h.Name, string(h.State), string(h.Origin), fmt.Sprint(len(h.Rounds)), fmt.Sprint(h.CorpusSize), fmt.Sprintf("%.1f%%", h.Coverage.LinePercent()),
		})
	}
	a.say("")
	a.table(table)
	for _, h := range s.Harnesses {
		if h.Reason != "" {
			a.say("\n%s is %s: %s", h.Name, h.State, report.Printable(h.Reason))
		}
	}
}

func (a *app) showWorkers(workers []store.Worker) {
	table := [][]string{{"WORKER", "CORES", "ROUNDS", "EXECS/S", ""}}
	for _, w := range workers {
		row := []string{w.Name, fmt.Sprint(w.Cores), fmt.Sprint(w.Rounds), fmt.Sprintf("%.0f", w.ExecsPerSecond), ""}
		if w.Declines != "" {
			row[4] = "declines: " + w.Declines
		}
		table = append(table, row)
	}
	a.say("")
	a.table(table)
}

func (a *app) listProjects(ctx context.Context) error {
	home, err := workspace.DefaultHome()
	if err != nil {
		return err
	}
	ids, err := home.IDs()
	if err != nil {
		return err
	}
	statuses, table := []workspace.Status{}, [][]string{{"PROJECT", "STATE", "LINES", "SOURCE"}}
	for _, id := range ids {
		ws, err := home.Open(ctx, id)
		if err != nil {
			a.warn("warning: %s", report.Line(err.Error()))
			continue
		}
		s, err := ws.Status(ctx)
		if err := errors.Join(err, ws.Close()); err != nil {
			return err
		}
		statuses = append(statuses, s)
		table = append(table, []string{s.Name, string(s.State), fmt.Sprintf("%.1f%%", s.Coverage.LinePercent()), s.Source})
	}
	switch {
	case a.json:
		return printJSON(a, statuses)
	case len(statuses) == 0:
		a.say("No projects yet. `harrow run SOURCE` starts one.")
	default:
		a.table(table)
	}
	return nil
}
