package dashboard

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"harrow/internal/crash/finding"
	"harrow/internal/flow/campaign"
	"harrow/internal/flow/plan"
	"harrow/internal/flow/rules"
	"harrow/internal/fuzz/round"
	"harrow/internal/library/source"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
	"harrow/internal/testbed"
)

// patience is generous because the machine may be busy. No passing test waits for it.
const patience = 8 * time.Minute

// browser is a tab of a real Chromium.
type browser struct {
	*testing.T
	ctx context.Context
}

func newBrowser(t *testing.T) browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.DisableGPU,
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true))
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	ctx, stopChromium := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(func() { closeTab(); stopChromium(); cancel() })
	if err := chromedp.Do(ctx); err != nil {
		t.Fatalf("%v; scripts/test installs Chromium", err)
	}
	return browser{t, ctx}
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.Fatal(err)
	}
}

func (b browser) visit(address string) { b.Helper(); b.do(chromedp.Navigate(address)) }

// leave takes a step that leads to another page, and waits for that.
func (b browser) leave(step chromedp.Action[chromedp.Void]) {
	b.Helper()
	if _, err := chromedp.RunResponse(b.ctx, step); err != nil {
		b.Fatal(err)
	}
}

func (b browser) follow(selector string) { b.Helper(); b.leave(chromedp.Click(chromedp.CSS(selector))) }

func (b browser) eval(script string) string {
	b.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+script+")"))
	if err != nil {
		b.Fatalf("%s: %v", script, err)
	}
	return value
}

func (b browser) want(script, want string) {
	b.Helper()
	if got := b.eval(script); got != want {
		b.Errorf("on %s, %s is %q, want %q", b.eval("location"), script, got, want)
	}
}

func (b browser) text(selector string) string {
	b.Helper()
	return b.eval(fmt.Sprintf("document.querySelector(%q)?.textContent", selector))
}

// await returns once the page has an element, without reloading it.
func (b browser) await(selector string) {
	b.Helper()
	testbed.Eventually(b, selector, func() bool { return b.text(selector) != "undefined" })
}

// wantText checks that markup arrived as text, and made no element.
func (b browser) wantText(selector, text string) {
	b.Helper()
	wantAll(b, b.text(selector), text)
	b.want(`document.querySelectorAll("#injected, main img, body script, a[href*=invalid]").length`, "0")
}

// wantShown checks what a reader sees, which leaves out whatever is hidden.
func (b browser) wantShown(selector string, parts ...string) {
	b.Helper()
	script := fmt.Sprintf(`[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).map(e => e.innerText).join(" ")`, selector)
	wantAll(b, strings.Join(strings.Fields(b.eval(script)), " "), parts...)
}

// wantFit checks that neither the page nor one of its tables has to be scrolled sideways.
func (b browser) wantFit() {
	b.Helper()
	b.want(`[document.documentElement, ...document.querySelectorAll(".card:has(> .rows)")].every(e => e.scrollWidth <= e.clientWidth)`, "true")
}

// atBothWidths looks at pages on a phone and on a desktop.
func (b browser) atBothWidths(look func()) {
	for _, width := range []int64{390, 1200} {
		b.do(chromedp.EmulateViewport(width, 700))
		look()
	}
}

// gate is a planner that does not build until it is told to, so that a page can see the start.
type gate struct {
	*rules.Planner
	open chan struct{}
}

func (g gate) Build(ctx context.Context, request plan.BuildRequest) (plan.BuildProposal, error) {
	select {
	case <-g.open:
	case <-ctx.Done():
	}
	return g.Planner.Build(ctx, request)
}

func TestBrowserFollowsACampaignToItsReport(t *testing.T) {
	const injected = "<img id=injected src=x onerror=alert(1)>"
	home := workspace.Home(t.TempDir())
	server, b := serve(t, home), newBrowser(t)
	b.visit(server.URL())
	b.wantText("main", "No projects yet")

	ws := must(home.Start(t.Context(), "testdata/tagged", injected))
	if err := errors.Join(ws.Lock(t.Context()), ws.Equip(t.Context(), workspace.Machine{Tools: testbed.Tools(t), Jobs: 1})); err != nil {
		t.Fatal(err)
	}
	planner := gate{rules.New(ws), make(chan struct{})}
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() {
		limits := store.Limits{Rungs: round.Rungs{Rounds: []time.Duration{2 * time.Second}, Plateau: 1}}
		if err := errors.Join(campaign.Run(t.Context(), ws, campaign.Options{Planner: planner, Limits: limits, Jobs: 1}), ws.Close()); err != nil {
			t.Error(err)
		}
	})

	b.await(".rows .state.running")
	b.follow(".rows .title")
	b.await(".stages .done + .current")
	b.wantText(".stages .current", "build")
	b.wantText(".project", injected)
	b.eval("window.neverReloaded = true")
	close(planner.open)
	b.await(".bar .state:not(.running, .unknown)")
	if b.text(".bar .state") != "finished" {
		t.Fatal(b.text("#ending"))
	}
	b.wantText("#covered", " lines, ")
	b.want("window.neverReloaded", "true")
	b.await("#coverage-chart circle")
	b.wantShown("#worked", "without pauses")

	b.follow("#worst .title")
	b.wantText("h1", "tag_parse")
	b.wantText("#facts", "vulnerability")
	b.wantText("#excerpts .marked", "</td>"+injected)
	b.wantText("#log", "</pre>"+injected)
	b.follow("#stacks .project-frame a")
	b.wantText("tr:target", "memcpy(name, text + 1, length); /* </td>"+injected)
	b.wantShown("tr:target .fault", "F1")
	b.leave(chromedp.KeyEvent("2"))
	b.wantShown(".sole", " branch")
}

func TestBrowser(t *testing.T) {
	f := newFixture(t, small)
	server, shared := serve(t, f.home), newBrowser(t)
	base := server.ProjectURL(f.ID)
	run := func(name string, test func(browser)) {
		t.Run(name, func(t *testing.T) { test(browser{t, shared.ctx}) })
	}

	run("markup stays text, on pages that fit a phone", func(b browser) {
		b.do(chromedp.EmulateViewport(390, 700))
		defer b.do(chromedp.EmulateViewport(1200, 700))
		b.visit(server.URL())
		b.wantText(".rows .title", markup)
		for _, page := range fixturePages {
			b.visit(base + page)
			b.wantText("title", markup)
			b.wantText("main", "<img id=injected")
			b.wantFit()
		}
		b.visit(base + "finding?id=F3")
		b.wantText("#excerpts", "line "+markup)
		b.wantText("#log", "log "+markup)
		b.wantText("#analysis-model", "cause "+markup+" [link](https://example.invalid)")
		b.wantText("#analysis-model code", "code"+markup)
	})

	run("the pages answer the next question", func(b browser) {
		b.atBothWidths(func() {
			for page, shown := range map[string]map[string][]string{
				"": {
					"#outlook":       {"The last 4s of fuzzing reached 12 new branches, 180 a minute", "Another hour", "--fuzz-time=1h"},
					"#found .grades": {"1 high 1 low"},
					"#review":        {"brings 1 finding: F3", "3 of 4 changed lines"},
					"#incomplete":    {"src/broken.c does not compile"},
				},
				"harnesses":    {"#harness-1 :is(.time, .sole, .found)": {"4s 50% 1 branch 2 and 1 not the library's"}, "#harness-2 .sole": {"2 branches"}},
				"harness?id=1": {"#round-1 .gain": {"+3"}, "#sole": {"1 of its 150 branches", "+12 branches"}, "#worst": {"Heap buffer overflow (write)"}},
				"coverage":     {"#parts": {"it ends the process", "contracts", "it needs a full disk"}, "#incomplete": {"src/broken.c"}, "#extent": {"2 parts"}},
				"gaps":         {"tbody": {"no input takes the branch", "it needs a full disk", "seeds"}},
				"untouched":    {"tbody": {"is not called: it ends the process", "say how to call it"}},
				"unbuilt":      {"#unbuilt tbody tr:first-child": {"src/broken.c should have been built", "build.flags"}, "#unbuilt": {"is for another system"}},
				"change":       {"#changed tbody": {"3–5", "800"}, "#brought": {"F3"}},
				"timeline": {"#timeline": {
					"Set 1 gap aside in harness_1", "Revise harness harness_1 +9 branches", "kept. Round 2, its next, brought the project +3 branches",
					"Add seeds to harness_1 no new branch",
				}},
				"findings":                         {"#F3": {"high", "vulnerability", "CWE-122", "harness_1"}},
				"finding?id=F3":                    {"#brought": {"New since"}, "#reproduce": {"harrow repro", "bash regression.sh", "git apply patch-1.diff"}},
				"source?id=" + fileID(fixtureFile): {"#L4.changed.hit": {"4"}, "#L800.changed.missed": {"800"}},
				"source?id=" + fileID(fixtureFile) + "&page=2": {"#L1100.failing .fault": {"F1"}, ".legend": {"a failing input ran it"}},
				graphLink("parse"): {".downloads": {"SVG", "DOT"}},
			} {
				b.visit(base + page)
				for selector, parts := range shown {
					b.wantShown(selector, parts...)
				}
				b.want(`document.querySelector("#farewell").checkVisibility()`, "false")
			}
		})
	})

	run("a command is copied, and names files as they are saved", func(b browser) {
		b.visit(base + "finding?id=F3")
		// A page that refreshes itself just then shows the button afresh.
		testbed.Eventually(b, "the button answers, with the command selected", func() bool {
			const button = "#reproduce li:nth-child(2) .copy"
			if b.text(button) == "Copy" {
				b.do(chromedp.Click(chromedp.CSS(button)))
			}
			return b.eval(`document.querySelector("`+button+`").textContent + ": " + getSelection()`) == "Copied: bash regression.sh"
		})
		for address := range strings.SplitSeq(b.eval(`[...document.querySelectorAll("#reproduce a[download]")].map(a => a.href).join(" ")`), " ") {
			wantAll(b, request(b, http.MethodGet, address, "").header.Get("Content-Disposition"), "filename="+path.Base(address))
		}
	})

	run("a finding shows its commit, and why it is accepted", func(b browser) {
		stored := must(f.Store.Finding(f.ctx, 2))
		stored.Ruling.Accepted, stored.Past = "callers pad it", finding.Past{Answer: finding.OneCommit, Commit: source.Commit{Hash: "5c1d07e9a2b4ffff", Subject: "Read sharps"}}
		f.check(f.Store.SaveFinding(f.ctx, stored, nil))
		config := fmt.Sprintf("accepted: [{signature: %q, reason: the manual warns of it}]", must(f.Store.Finding(f.ctx, 3)).Identity)
		f.check(f.Box.WriteFile(workspace.SourceDir.File("harrow.yaml"), []byte(config)))
		b.atBothWidths(func() {
			b.visit(base + "findings")
			b.wantShown("#F2", "accepted", "callers pad it")
			b.wantShown("#F3", "accepted", "the manual warns of it")
			b.follow("#F2 .title")
			b.wantShown("#introduced, #accepted, #history", "Came with 5c1d07e9a2b4", "callers pad it", "Read sharps")
		})
	})

	run("a static copy works from its folder", func(b browser) {
		dir := b.TempDir()
		f.copyTo(dir)
		b.visit("file://" + filepath.Join(dir, "index.html"))
		b.want(`getComputedStyle(document.querySelector(".tiles")).display`, "grid")
		b.follow("#worst .title")
		b.wantText("#log", markup)
		b.follow("#stacks .project-frame a")
		b.wantText("tr:target .number", fmt.Sprint(faultLine))
	})

	run("the keyboard moves, searches and switches the theme", func(b browser) {
		const background = "getComputedStyle(document.body).backgroundColor"
		b.visit(base)
		first := b.eval(background)
		b.do(chromedp.KeyEvent("t"))
		b.leave(chromedp.KeyEvent("4"))
		if b.eval(background) == first {
			b.Error("the other theme did not last to the next page")
		}
		b.do(chromedp.KeyEvent("jjk"))
		b.want("document.activeElement.search", "?id=F3")
		b.leave(chromedp.KeyEvent("/\bstep1\r")) // unlike a keyboard, chromedp types the slash even though it is handled
		b.want(`[...document.querySelectorAll("tbody tr")].map(row => row.id)`, "F2")
		b.visit(base + "timeline")
		b.do(chromedp.KeyEvent("jjjk"))
		b.want(`document.activeElement === document.querySelector(".actions > li:nth-child(2)")`, "true")
	})

	run("an update keeps scroll, selection, focus and open details", func(b browser) {
		b.visit(base + "finding?id=F3")
		b.await("[data-connection=live]")
		b.do(chromedp.Click(chromedp.CSS("#log summary")))
		b.eval(`getSelection().selectAllChildren(document.querySelector("#analysis-model code")), scrollTo(0, 300), document.querySelector(".log").scrollTop = 90`)
		f.addFinding(f.Store.Queries, 4, 4)
		testbed.Eventually(b, "the new count", func() bool { return strings.HasPrefix(b.text("title"), "(3)") })
		b.want(`[scrollY, document.querySelector(".log").scrollTop, log.open, document.activeElement.parentNode.id]`, "300,90,true,log")
		b.want("getSelection()", "code"+markup)
	})

	run("new rows appear around a selected one", func(b browser) {
		b.visit(base + "findings")
		b.eval(`document.querySelector("#F2 a").focus(), getSelection().selectAllChildren(document.querySelector("#F2 .badge"))`)
		f.addFinding(f.Store.Queries, 5, 5)
		b.await("#F5")
		b.want(`[...document.querySelectorAll("tbody tr")].map(row => row.id)`, "F3,F5,F2,F4,F1")
		b.want("[getSelection(), document.activeElement.search]", "low,?id=F2")
	})

	run("a recheck is no campaign, and a killed one does not run", func(b browser) {
		b.visit(base)
		for _, campaign := range []bool{false, true} {
			writer := f.writer(campaign)
			b.await(map[bool]string{false: ".bar .interrupted + #busy", true: ".bar .running"}[campaign])
			f.check(writer.Close())
			b.await(".bar:not(:has(#busy)) .interrupted")
		}
	})

	run("a page whose server is killed claims no more to run", func(b browser) {
		doomed, writer := serve(b, f.home), f.writer(true)
		defer func() { f.check(writer.Close()) }()
		b.visit(doomed.ProjectURL(f.ID))
		b.await("[data-connection=live]")
		b.wantShown(".bar .state", "running")
		f.check(doomed.http.Close())
		b.await("[data-connection=lost]")
		b.atBothWidths(func() {
			b.wantShown(".bar .state, #farewell", "out of touch", "resumes it", "harrow dashboard")
			b.want(`[...document.querySelectorAll(".state.running, #active")].some(e => e.checkVisibility())`, "false")
			b.wantFit()
		})
	})

	run("a deleted project leaves the list and its own pages", func(b browser) {
		for page, gone := range map[string]string{"": "body:not(:has(#project-brief))", "projects/brief/": ".empty"} {
			f.check(must(f.home.Start(f.ctx, b.TempDir(), "brief")).Close())
			b.visit(server.URL() + page)
			b.await("[data-connection=live]")
			b.wantText("body", "brief")
			ws := must(f.home.Open(f.ctx, "brief"))
			f.check(errors.Join(ws.Lock(f.ctx), ws.Remove(), ws.Close()))
			b.await(gone)
		}
		if ids := must(f.home.IDs()); len(ids) != 1 {
			b.Errorf("the projects are %v", ids)
		}
	})

	run("another user gets in by the printed link", func(b browser) {
		theirs := serveFor(b, f.home, os.Geteuid()+1)
		b.visit(theirs.ProjectURL(f.ID))
		b.wantShown("main", "needs its token", "link that Harrow printed")
		b.visit(theirs.WithToken(theirs.ProjectURL(f.ID)))
		b.want("[location.search, document.cookie]", ",")
		b.follow("#worst .title")
		b.await("[data-connection=live]")
		b.wantText("#log", markup)
	})

	run("a closing server hands over its last state", func(b browser) {
		b.visit(base)
		b.await("[data-connection=live]")
		f.check(f.Store.EndCampaign(f.ctx, store.EndCampaignParams{ID: 1, State: store.Finished}))
		server.site.live.patience = patience
		f.check(server.Close())
		b.await("[data-connection=lost]")
		b.wantText(".bar .state", "finished")
		b.wantShown("#farewell", "no longer serves this page", "harrow dashboard")
	})
}
