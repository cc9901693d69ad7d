package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"harrow/internal/base/hint"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/flow/campaign"
	"harrow/internal/fuzz/harness"
	"harrow/internal/fuzz/round"
	"harrow/internal/state/config"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
)

type runFlags struct {
	machine   machineFlags
	planner   plannerFlags
	dashboard dashboardFlags
	limits    store.Limits

	ref, compiler, config, failOn, queue string
	onlyNew, failOnAllocation            bool
	without                              []string
}

func (a *app) runCommand() *cobra.Command {
	var f runFlags
	command := &cobra.Command{
		Use:   "run SOURCE",
		Short: "Build a project, fuzz it and report its bugs",
		Long: "Run a whole campaign. Running again resumes an unfinished one, or starts the next from the\n" +
			"stored harnesses, corpora and findings.",
		Example: "  harrow run . --fuzz-time=10m\n  harrow run owner/repo --ref v2.1 --fail-on=high\n  harrow run . --since origin/main --fuzz-time=5m --fail-on=low",
		Args:    exactly("SOURCE"),
		RunE: func(command *cobra.Command, args []string) error {
			if command.Flags().Changed("since") && f.limits.Since == "" { // an unset variable must not widen what a public log shows
				return usageError("--since is empty")
			}
			if command.Flags().Changed("queue") && f.queue == "" {
				return usageError("--queue is empty")
			}
			return a.run(command.Context(), args[0], f)
		},
	}
	defaults, flags := campaign.DefaultLimits(), command.Flags()
	flags.DurationSliceVar(&f.limits.Rounds, "rounds", defaults.Rounds, "the lengths of a harness's rounds, as a `list`")
	flags.Float64Var(&f.limits.Plateau, "plateau", defaults.Plateau, "stop a harness after two rounds in a row that each add fewer `points` of line coverage")
	flags.DurationVar(&f.limits.FuzzTime, "fuzz-time", 0, "core time for fuzzing, all harnesses together")
	flags.Float64Var(&f.limits.MaxCost, "max-cost", defaults.MaxCost, "the most to spend on a model, in `USD`")
	flags.StringVar(&f.ref, "ref", "", "the branch, tag or commit of a git source")
	flags.StringVar(&f.compiler, "compiler", "fast", "fast for afl-clang-fast, or lto for afl-clang-lto")
	flags.StringVar(&f.config, "config", "", "a configuration `file` to lay over the project's harrow.yaml")
	flags.StringVar(&f.failOn, "fail-on", "none", "exit with 3 if an open finding has this `severity` or more (low, medium, high or critical), else with 1 if the run is incomplete")
	flags.BoolVar(&f.onlyNew, "only-new", false, "with --fail-on, count only what this campaign found or reopened")
	flags.BoolVar(&f.failOnAllocation, "fail-on-allocation", false, "with --fail-on, also count findings that need a failed allocation")
	flags.StringVar(&f.limits.Since, "since", "", "aim at what has changed since this `ref`, print Markdown, and have --fail-on count only findings that it does not have")
	flags.StringArrayVar(&f.limits.Harnesses, "harness", nil, "fuzz only the harness of this `name`; may be repeated")
	flags.StringSliceVar(&f.without, "without", nil, fmt.Sprintf("what to leave out, as a `list` of ways to better inputs from %s, and of oracles from %s", round.Aids, harness.Oracles))
	flags.StringVar(&f.queue, "queue", "", "hand the rounds to the workers of the PostgreSQL database at this `URL`")
	f.machine.addTo(command)
	f.planner.addTo(command)
	f.dashboard.addTo(command)
	return command
}

// exactly accepts one argument for each name.
func exactly(names ...string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		switch {
		case len(args) < len(names):
			return fmt.Errorf("%s is missing", names[len(args)])
		case len(args) > len(names):
			return fmt.Errorf("%q is one argument too many", args[len(names)])
		}
		return nil
	}
}

func (f runFlags) check() error {
	switch {
	case f.compiler != "fast" && f.compiler != "lto":
		return usageError("--compiler is %q, but must be fast or lto", f.compiler)
	case len(f.limits.Rounds) == 0 || slices.Min(f.limits.Rounds) < time.Second:
		return usageError("each of --rounds must be at least 1s")
	case f.limits.FuzzTime != 0 && f.limits.FuzzTime < time.Second:
		return usageError("--fuzz-time must be at least 1s")
	case !(f.limits.Plateau >= 0 && f.limits.Plateau <= 100):
		return usageError("--plateau must lie between 0 and 100")
	case !(f.limits.MaxCost >= 0 && f.limits.MaxCost <= 1e6):
		return usageError("--max-cost must lie between 0 and a million")
	case f.onlyNew && f.failOn == "none":
		return usageError("--only-new needs --fail-on")
	case f.failOnAllocation && f.failOn == "none":
		return usageError("--fail-on-allocation needs --fail-on")
	}
	for _, name := range f.without {
		if !slices.Contains(round.Aids, round.Aid(name)) && !slices.Contains(harness.Oracles, harness.Oracle(name)) {
			return usageError("--without has %q, which is not one of %s or %s", name, round.Aids, harness.Oracles)
		}
	}
	if _, err := sanitizer.ParseSeverity(f.failOn); err != nil && f.failOn != "none" {
		return usageError("--fail-on: %w", err)
	}
	return nil
}

func (f runFlags) settings() (store.Settings, error) {
	settings := store.Settings{Ref: f.ref, LTO: f.compiler == "lto", ConfigName: f.config}
	if f.config == "" {
		return settings, nil
	}
	text, err := os.ReadFile(f.config)
	if err != nil {
		return settings, hint.Wrap(err, "--config takes a YAML file; docs/configuration.md lists its keys")
	}
	settings.Config = string(text)
	_, err = config.Parse(f.config, text, true)
	return settings, err
}

func (a *app) run(ctx context.Context, spelling string, f runFlags) error {
	if err := f.check(); err != nil {
		return err
	}
	settings, err := f.settings()
	if err != nil {
		return err
	}
	stopDashboard := func() {}
	defer func() { stopDashboard() }() // after the lock is gone, so that open pages see how the campaign ended
	return a.starting(ctx, spelling, f.machine, &settings, func(home workspace.Home, ws *workspace.Workspace) error {
		stopDashboard = a.startDashboard(home, ws, f.dashboard)
		review, err := a.campaign(ctx, ws, f)
		if err != nil {
			if ws.Snapshot.Digest != "" && !f.dashboard.off {
				a.warn(browseHint)
			}
			return err
		}
		return a.conclude(ctx, ws, review, spelling, f)
	})
}

// campaign returns a review if the run is about a change.
func (a *app) campaign(ctx context.Context, ws *workspace.Workspace, f runFlags) (*store.Review, error) {
	options := campaign.Options{Limits: f.limits, Jobs: f.machine.jobs}
	for _, name := range f.without {
		if o := harness.Oracle(name); slices.Contains(harness.Oracles, o) {
			options.Unconsulted = append(options.Unconsulted, o)
		} else {
			options.Without = append(options.Without, round.Aid(name))
		}
	}
	planner, err := a.planner(ctx, ws, f.planner, f.limits.MaxCost)
	if err != nil {
		return nil, err
	}
	options.Planner = planner
	if f.queue != "" {
		if options.Queue, err = openQueue(ctx, f.queue, ws.Tools); err != nil {
			return nil, err
		}
		defer options.Queue.Close()
	}
	ctx, stop, err := a.showProgress(ctx, ws)
	if err != nil {
		return nil, err
	}
	defer stop()
	if err := campaign.Run(ctx, ws, options); err != nil || f.limits.Since == "" {
		return nil, err
	}
	return campaign.Review(ctx, ws, f.limits.Since)
}
