package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"harrow/internal/base/progress"
	"harrow/internal/crash/finding"
	"harrow/internal/flow/report"
	"harrow/internal/fuzz/harness"
	"harrow/internal/fuzz/round"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
)

// follower follows a campaign through the database, like any other reader. It writes a line
// for each event on standard error, and on a terminal keeps a live line below them. Without one, the
// live line is written whenever nothing else has been for a while.
type follower struct {
	ws       *workspace.Workspace
	out      io.Writer
	told     map[string]bool // events, by a key of their own
	live     atomic.Pointer[string]
	tasks    tasks
	spoke    time.Time // when the last line was written
	terminal bool
	queued   bool // the campaign hands its rounds to workers
}

const lookEvery = 500 * time.Millisecond

// showProgress starts following, also the tasks of the context that it returns. Call stop before printing anything else.
func (a *app) showProgress(ctx context.Context, ws *workspace.Workspace) (followed context.Context, stop func(), err error) {
	g := &follower{ws: ws, out: io.Discard, told: map[string]bool{}, terminal: term.IsTerminal(int(a.stderr.Fd()))}
	followed, ctx = progress.With(ctx, g.tasks.listen), context.WithoutCancel(ctx)
	if err := g.look(ctx); err != nil { // what is stored already is no news
		return nil, nil, err
	}
	g.out = a.stderr
	g.tell("start", "fetch: "+ws.Origin.Location)
	g.live.Store(new("fetch"))
	clearLine := func() {}
	if g.terminal {
		clearLine = g.keepLiveLine()
	}
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for last, pause := false, lookEvery; !last; {
			select {
			case <-stopping:
				last = true
			case <-time.After(pause):
			}
			began := time.Now()
			_ = g.look(ctx) // the campaign meets any trouble with the database too, and reports it
			if g.queued {   // a large fleet makes many rounds to read
				pause = min(max(lookEvery, 20*time.Since(began)), quietFuzzing)
			}
		}
	}()
	return followed, func() {
		close(stopping)
		<-stopped
		clearLine()
	}, nil
}

func (g *follower) keepLiveLine() (clearLine func()) {
	screen := mpb.New(mpb.WithOutput(g.out), mpb.WithRefreshRate(250*time.Millisecond))
	bar := screen.AddSpinner(0, mpb.BarWidth(1), mpb.BarRemoveOnComplete(),
		mpb.AppendDecorators(decor.Any(func(decor.Statistics) string { return *g.live.Load() })))
	g.out = screen
	return func() {
		bar.SetTotal(-1, true)
		screen.Wait()
	}
}

func (g *follower) tell(key, text string) {
	if !g.told[key] {
		g.told[key] = true
		g.write(text)
	}
}

// write indents all lines but the first, so that a project's output cannot pass for ours.
func (g *follower) write(text string) {
	g.spoke = time.Now()
	_, _ = fmt.Fprintln(g.out, strings.ReplaceAll(report.Printable(text), "\n", "\n    ")) // progress is for show
}

// quietFuzzing is how long rounds may go on without a line about them.
const quietFuzzing = 30 * time.Second

// update renews the live line.
func (g *follower) update(status workspace.Status, open int) {
	text, quiet := liveText(status, open), quietTime
	if task := g.tasks.text(time.Now()); task != "" {
		text = string(status.Stage) + " · " + task
	} else if status.Progress.Cores > 0 || status.Queue != nil {
		quiet = quietFuzzing
	}
	if g.live.Store(&text); !g.terminal && time.Since(g.spoke) >= quiet {
		g.write(text)
	}
}

var stageTexts = map[store.Stage]string{
	store.StageBuild:     "build: running the project's own build",
	store.StageIndex:     "index: reading the public API",
	store.StageHarnesses: "harnesses: building and trying them",
	store.StageFuzz:      "fuzz: the harnesses take turns",
	store.StageAnalyse:   "analyse: judging what was found",
}

func (g *follower) look(ctx context.Context) error {
	status, err := g.ws.Status(ctx)
	if err != nil {
		return err
	}
	actions, err := g.ws.Store.CampaignActions(ctx, status.Campaign)
	if err != nil {
		return err
	}
	rounds, err := g.ws.Store.CampaignRounds(ctx, status.Campaign)
	if err != nil {
		return err
	}
	findings, err := g.ws.Store.FindingHeadings(ctx)
	if err != nil {
		return err
	}
	for _, action := range actions {
		if text := actionText(action); text != "" {
			g.tell(fmt.Sprint("action ", action.ID), text)
		}
	}
	if text := stageTexts[status.Stage]; text != "" && status.EndedAt.IsZero() && g.out != io.Discard {
		g.tell(text, text)
	}
	if status.Queue != nil && g.out != io.Discard {
		g.tellQueue(*status.Queue)
	}
	for _, r := range rounds {
		if r.State == round.Fuzzing && r.ID == rounds[0].ID && (!r.Queued || r.Worker != "") {
			g.tell("first round", "fuzz: the first round has begun")
		}
		if r.State == round.Done && !g.told[fmt.Sprint("round ", r.ID)] {
			h, err := g.ws.Store.Harness(ctx, r.HarnessID)
			if err != nil {
				return err
			}
			g.tell(fmt.Sprint("round ", r.ID), roundText(h, r))
		}
	}
	for _, f := range findings {
		g.tell(fmt.Sprint(f.ID, f.Status), fmt.Sprintf("finding %s is %s: %s in %s", f.ID, f.Status, f.Class, f.Function))
	}
	open := slices.DeleteFunc(findings, func(f finding.Heading) bool { return f.Status != finding.Open || f.Verdict.ClearsLibrary() })
	g.update(status, len(open))
	return nil
}

func (g *follower) tellQueue(census store.Census) {
	g.queued = true
	if census.WaitsFor != "" {
		g.tell(census.WaitsFor, "fuzz: waiting for "+census.WaitsFor)
	}
	for _, w := range census.Workers {
		if w.Declines != "" {
			g.tell("declines "+w.Name, fmt.Sprintf("fuzz: the worker %s declines: %s", w.Name, w.Declines))
		}
	}
}

// actionText is empty for the routine actions, which the report's timeline lists.
func actionText(a store.Action) string {
	switch {
	case a.Kind == store.Note && a.Harness == "":
		return "note: " + a.Reason
	case a.Kind == store.Note:
		return fmt.Sprintf("%s: %s", a.Harness, a.Reason)
	case a.Kind == store.AddHarness:
		return fmt.Sprintf("%s: %.300s", a.Harness, a.Outcome)
	case a.Kind == store.ReviseHarness:
		return fmt.Sprintf("%s: revision %.300s (%s)", a.Harness, a.Outcome, a.Reason)
	}
	return ""
}

func roundText(h harness.Harness, r round.Round) string {
	text := fmt.Sprintf("%s: %s round %d, %s at %.0f/s, %.1f%% of lines; the project has %s (%+d)", h.Name, r.Kind, r.Number, seconds(r.Seconds),
		float64(r.Execs)/max(0.1, r.Seconds), r.Coverage.LinePercent(), count(r.ProjectCoverage.Branches, "branch"), r.ProjectGain)
	if r.Worker != "" {
		text += "; on " + r.Worker
	}
	if r.Note != "" {
		text += "; " + r.Note
	}
	return text
}

func liveText(status workspace.Status, open int) string {
	parts := []string{string(status.Stage)}
	if q := status.Queue; q != nil && q.WaitsFor != "" {
		return "fuzz · waiting for " + q.WaitsFor
	} else if q != nil {
		parts = append(parts, count(len(q.Workers), "worker"), fmt.Sprint(q.Depth, " queued"))
	}
	if status.Stage == store.StageFuzz {
		left := status.Progress.SecondsLeft / float64(max(1, status.Progress.Cores))
		parts = append(parts, "up to "+seconds(left)+" left", fmt.Sprintf("%.0f execs/s", status.Progress.ExecsPerSecond))
	}
	if status.Coverage.LinesTotal > 0 {
		parts = append(parts, fmt.Sprintf("%.1f%% of lines", status.Coverage.LinePercent()), count(open, "finding"))
	}
	return strings.Join(parts, " · ")
}
