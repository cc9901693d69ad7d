package dashboard

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/fuzz/cover"
	"harrow/internal/fuzz/harness"
	"harrow/internal/fuzz/round"
	"harrow/internal/library/api"
	"harrow/internal/library/build"
	"harrow/internal/library/source"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
	"harrow/internal/usage/contract"
	"harrow/internal/usage/synth"
)

// markup would make an element with the ID "injected" wherever a page forgot to escape it.
const markup = `"'></title></pre><img id=injected src=x onerror=alert(1)>`

const (
	fixtureFile  = "src/<img id=injected> café.c"
	fixtureLines = linesPerPage + 200
	faultLine    = linesPerPage + 100
	fixtureInput = "\x00\xff\r\n" + markup
)

// size says how much a fixture holds.
type size struct{ harnesses, rounds, findings int }

var small = size{harnesses: 2, rounds: 8, findings: 3}

// fixture is a stored project that no campaign made. Every text in it holds markup.
type fixture struct {
	testing.TB
	*workspace.Workspace
	home workspace.Home
	ctx  context.Context
}

func (f fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// must unwraps the result of a step of a test's set-up.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// emptyFixture is a project whose source has not arrived yet.
func emptyFixture(t testing.TB) fixture {
	home := workspace.Home(t.TempDir())
	f := fixture{t, must(home.Start(t.Context(), t.TempDir(), "café "+markup)), home, t.Context()}
	t.Cleanup(func() { f.check(f.Close()) })
	return f
}

func newFixture(t testing.TB, s size) fixture {
	f := emptyFixture(t)
	line := "int a = 1 < 2; /* caf\xe9 " + markup + " */\r\n"
	f.check(f.Box.WriteFile(workspace.SourceDir.File(fixtureFile), []byte(strings.Repeat(line, fixtureLines))))
	f.check(f.Box.WriteFile(workspace.SourceDir.File("secret.txt"), []byte("not for the dashboard")))
	f.check(f.Store.Atomically(f.ctx, func(q *store.Queries) error {
		f.addCampaign(q)
		for id := 1; id <= s.harnesses; id++ {
			f.addHarness(q, id)
		}
		for i := range s.rounds {
			f.addRound(q, i%s.harnesses+1, i/s.harnesses, 700*(i+1)/s.rounds)
		}
		for i := range s.findings {
			f.addFinding(q, finding.ID(i+1), i)
		}
		f.addTranscript(q)
		f.addDecisions(q)
		return nil
	}))
	f.check(f.SaveCoverage(f.ctx, fixtureCoverage()))
	return f
}

func (f fixture) addCampaign(q *store.Queries) {
	f.Origin.Location, f.Origin.Remote, f.Snapshot = markup, true, source.Snapshot{Digest: "fetched"}
	f.check(q.SaveProject(f.ctx, store.SaveProjectParams{
		Name: f.Workspace.Name, Origin: store.AsJSON(f.Origin), Snapshot: store.AsJSON(f.Snapshot),
	}))
	limits := store.Limits{Since: markup, Rungs: round.Rungs{Plateau: 1, Rounds: []time.Duration{time.Second, time.Second, time.Second, time.Second}}}
	c := must(q.StartCampaign(f.ctx, store.StartCampaignParams{Planner: "agent", Snapshot: store.AsJSON(f.Snapshot), Limits: store.AsJSON(limits), StartedAt: time.Now()}))
	f.check(q.SetStage(f.ctx, store.StageFuzz, c.ID))
	f.check(q.SetSummary(f.ctx, markup, c.ID))
	f.check(q.SaveBuild(f.ctx, "key", store.AsJSON(&build.Library{Omissions: []build.Omission{
		{Kind: build.UnbuiltSource, File: "src/other.c", Reason: "is for another system"},
		{Kind: build.FailedUnit, File: "src/broken.c", Reason: "does not compile: " + markup, Cure: "set `build.flags`"},
	}}), store.RefusedJSON{}))
	f.check(q.SaveModel(f.ctx, store.AsJSON(&contract.Model{Functions: []*contract.Function{{ID: "print" + markup, Never: "it ends the process"}}})))
	f.check(q.SaveReview(f.ctx, store.AsJSON(&store.Review{
		Ref: markup, Base: "0123456789abcdef", Ran: 3, Lines: 4, Brought: []finding.ID{3}, Older: []finding.ID{2},
		Files: []store.ChangedFile{{File: fixtureFile, Ran: []int{3, 4, 5}, NotRun: []int{800}}},
	})))
	f.check(q.SaveIndex(f.ctx, store.AsJSON(&api.Index{
		Functions: []api.Function{
			{ID: "parse" + markup, Symbol: "parse", File: fixtureFile, Line: 1},
			{ID: "print" + markup, Symbol: "print", File: fixtureFile, Line: 2},
		},
		Definitions: api.Graph{
			{Name: "parse" + markup, Symbol: "parse", File: fixtureFile, FirstLine: 1, LastLine: 1000, Calls: []int{0, 1}},
			{Name: "print" + markup, Symbol: "print", File: fixtureFile, FirstLine: 1001, LastLine: fixtureLines, Calls: []int{0}},
		},
	})))
}

// fixtureCoverage has the first 700 lines run, and a branch of the tenth never taken.
func fixtureCoverage() cover.Report {
	file := cover.File{Name: fixtureFile, Totals: totals(700)}
	for number := 1; number <= fixtureLines; number++ {
		file.Lines = append(file.Lines, cover.Line{Number: number, Hits: int64(max(0, 701-number))})
	}
	file.Lines[9].Branches, file.Lines[9].Taken = 2, 1
	return cover.Report{Files: []cover.File{file}}
}

func totals(lines int) cover.Totals {
	return cover.Totals{Lines: lines, LinesTotal: fixtureLines, Branches: lines / 4, BranchesTotal: 400, Functions: 1, FunctionsTotal: 2}
}

// addHarness gives it two revisions, of which the second is in use.
func (f fixture) addHarness(q *store.Queries, id int) {
	name := fmt.Sprint("harness_", id)
	must(q.AddHarness(f.ctx, harness.Generated, synth.Target{Name: name, Why: markup}))
	for _, text := range []string{"old();", "new();"} {
		must(q.AddRevision(f.ctx, id, harness.Code{Author: markup, Source: "// " + markup + "\n" + text + "\n"}))
	}
	f.check(q.SetRejection(f.ctx, "it does not compile: "+markup, 2*id-1))
	f.check(q.SaveStanding(f.ctx, harness.Harness{ID: id, State: harness.Admitted, RevisionID: 2 * id, BuildKey: "key"}))
	var taken []cover.Outcome // a hundred that all take, and id that are its own
	for i := range 100 + id {
		taken = append(taken, cover.Outcome{Line: i, Nth: id * (i / 100)})
	}
	f.check(q.SaveTaken(f.ctx, id, "key", cover.Report{Files: []cover.File{{Taken: taken}}}.Taken()))
	f.check(q.SetHarnessCoverage(f.ctx, store.AsJSON(totals(600)), 40, id))
}

// addRound gains in a harness's first round only, so its third reaches the plateau.
func (f fixture) addRound(q *store.Queries, harness, earlier, lines int) {
	r := must(q.StartRound(f.ctx, round.Round{
		CampaignID: 1, HarnessID: harness, RevisionID: 2 * harness, Kind: round.Fuzz, Planned: 1,
		StartedAt: time.Unix(1e9+int64(earlier*1000+harness/2), 0), // two at a time
	}))
	r.State, r.Seconds, r.Note = round.Done, 1, markup
	r.Execs, r.NewInputs, r.Crashes, r.Credits = int64(9000+r.ID*37%4000), 7, r.ID%3, map[string]int{"havoc": 5, markup: 2}
	r.Measurement = round.Measurement{CorpusSize: 40, ProjectGain: 3, LineGain: float64(max(0, 1-earlier) * 5), Coverage: totals(600), ProjectCoverage: totals(lines)}
	f.check(q.SaveRound(f.ctx, r))
	f.check(q.AddAction(f.ctx, store.AddActionParams{
		Harness: fmt.Sprint("harness_", harness), Author: markup, Kind: store.AddTokens, Reason: "`" + markup + "`", Outcome: markup,
		Gain: r.ID % 2, Gaps: store.AsJSON([]cover.Place{{File: fixtureFile, Line: 701}}), CreatedAt: time.Now(),
	}))
}

// addFinding takes turns: a critical harness bug, a low vulnerability, a high vulnerability.
func (f fixture) addFinding(q *store.Queries, id finding.ID, turn int) {
	verdict := []finding.Verdict{finding.HarnessBug, finding.Vulnerability, finding.Vulnerability}[turn%3]
	severity := []sanitizer.Severity{sanitizer.Critical, sanitizer.Low, sanitizer.High}[turn%3]
	function := fmt.Sprintf("step%d%s", turn, markup)
	stack := sanitizer.Stack{
		{Function: function, File: fixtureFile, Line: faultLine, Owner: sanitizer.Project},
		{Function: "LLVMFuzzerTestOneInput", File: "harness.c", Line: 2, Owner: sanitizer.Harness},
	}
	variant := finding.Variant{
		ID: 2*turn + 1, Revision: harness.Revision{ID: 2}, Input: []byte(fixtureInput), Trials: finding.Trials{Runs: 3, Failures: 3},
		Failure: finding.Failure{
			BuildKey: "key",
			Log:      strings.Repeat("log "+markup+"\n", 60),
			Crash:    sanitizer.Crash{Class: sanitizer.HeapOverflow, Access: []sanitizer.Access{sanitizer.Read, sanitizer.Write}[turn%3/2], Message: markup, Stack: stack, Allocated: stack},
			Excerpts: []finding.Excerpt{
				{Role: finding.Faults, Function: function, File: fixtureFile, First: faultLine, Mark: faultLine, Lines: []string{"line " + markup}},
			},
		},
	}
	other := variant
	other.ID, other.Input = variant.ID+1, []byte(markup)
	rules := finding.Analysis{
		Verdict: verdict, Confidence: finding.High, Evidence: []string{markup},
		RootCause: "cause " + markup + " [link](https://example.invalid) `code" + markup + "`", Reachability: markup, Exploitability: markup,
		Citations: []finding.Citation{{File: fixtureFile, Line: 1, Note: markup}},
	}
	model := rules
	model.Author = markup
	f.check(q.SaveFinding(f.ctx, finding.Finding{
		Heading: finding.Heading{
			ID: id, Status: finding.Open, Class: sanitizer.HeapOverflow, Severity: severity, Function: function, File: fixtureFile,
			Line: faultLine, Harness: "harness_1", Verdict: verdict, OpenedIn: 1,
		},
		Identity: finding.Identity{Fault: fmt.Sprint(turn)}, Variants: []finding.Variant{variant, other}, LeadID: variant.ID, ByRules: rules, Judgement: model,
		Regression: finding.Regression{Name: "regression.c", Source: markup, Calls: []string{markup}, Script: markup},
	}, nil))
	f.check(q.SavePatch(f.ctx, finding.Patch{
		Finding: id, Author: markup, Diff: "--- a/x.c\n+++ b/x.c\n@@ -1 +1 @@\n-old\n+" + markup + "\n", Passed: true,
		Checks: []finding.Check{{Name: "applies", Outcome: finding.Passed, Detail: markup}},
	}))
}

func (f fixture) addTranscript(q *store.Queries) {
	id := must(q.StartTranscript(f.ctx, store.StartTranscriptParams{CampaignID: 1, Taskflow: "analyse", Subject: markup, Model: markup, StartedAt: time.Now()}))
	f.check(q.ChargeTranscript(f.ctx, store.ChargeTranscriptParams{ID: id, InputTokens: 1200, OutputTokens: 300, CostUSD: 0.42}))
	for _, speaker := range []store.Speaker{store.SystemPrompt, store.UserPrompt, store.ModelText, store.ToolCall, store.ToolResult, store.ToolError} {
		f.check(q.AddMessage(f.ctx, store.AddMessageParams{TranscriptID: id, Speaker: speaker, Tool: markup, Text: markup}))
	}
}

// addDecisions adds one that gives a gap up, one that gained, and one that did not.
func (f fixture) addDecisions(q *store.Queries) {
	for _, action := range []store.AddActionParams{
		{Kind: store.GiveUp, Reason: "it needs a full disk", Outcome: "given up", Gaps: store.AsJSON([]cover.Place{{File: fixtureFile, Line: 701}})},
		{Kind: store.ReviseHarness, Outcome: "kept", Gain: 9},
		{Kind: store.AddSeeds, Outcome: "7 new inputs were tried"},
	} {
		action.Harness, action.CreatedAt = "harness_1", time.Unix(1e9+500, 0) // between its first two rounds
		f.check(q.AddAction(f.ctx, action))
	}
}

// copyTo writes a static copy of the pages.
func (f fixture) copyTo(dir string) {
	f.check(Copy(f.ctx, f.Workspace, func(name string, content []byte) error {
		file := filepath.Join(dir, name)
		return errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, content, 0o600))
	}))
}

// writer opens the project as another Harrow would, to run a campaign or only to hold the lock.
func (f fixture) writer(campaign bool) *workspace.Workspace {
	ws := must(f.home.Open(f.ctx, f.ID))
	if f.check(ws.Lock(f.ctx)); campaign {
		f.check(ws.Attend(f.ctx))
	}
	return ws
}

// fixturePages has one address of each kind of page.
var fixturePages = []string{
	"", "harnesses", "harness?id=1", "revision?id=2", "coverage", "source?id=" + fileID(fixtureFile), "gaps", "untouched", "entries", "unbuilt", "change",
	graphLink("parse"), "findings", "finding?id=F3", "timeline", "transcripts", "transcript?id=1",
}

// serve starts a dashboard on a free port of this machine's loopback.
func serve(t testing.TB, home workspace.Home) *Server { return serveFor(t, home, os.Geteuid()) }

// serveFor starts one that belongs to a user. If that is not the test's, the test is a stranger to it.
func serveFor(t testing.TB, home workspace.Home, user int) *Server {
	server := must(start(home, "", 0, user))
	t.Cleanup(func() { _ = server.http.Close() })
	return server
}
