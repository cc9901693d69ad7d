package dashboard

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"harrow/internal/flow/campaign"
	"harrow/internal/flow/plan"
	"harrow/internal/flow/rules"
	"harrow/internal/fuzz/round"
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
	b.await(".bar .state:not(.running)")
	if b.text(".bar .state") != "finished" {
		t.Fatal(b.text("#ending"))
	}
	b.wantText("#covered", " lines, ")
	b.want("window.neverReloaded", "true")
	b.await("#coverage-chart circle")

	b.follow("#worst .title")
	b.wantText("h1", "tag_parse")
	b.wantText("#facts", "vulnerability")
	b.wantText("#excerpts .marked", "</td>"+injected)
	b.wantText("#log", "</pre>"+injected)
	b.follow("#stacks .project-frame a")
	b.wantText("tr:target", "memcpy(name, text + 1, length); /* </td>"+injected)
}

func TestBrowser(t *testing.T) {
	f := newFixture(t, small)
	server, shared := serve(t, f.home), newBrowser(t)
	base := server.ProjectURL(f.ID)
	run := func(name string, test func(browser)) {
		t.Run(name, func(t *testing.T) { test(browser{t, shared.ctx}) })
	}

	run("markup stays text, on pages that fit a phone", func(b browser) {
		b.do(chromedp.EmulateViewport(375, 700))
		defer b.do(chromedp.EmulateViewport(1200, 700))
		b.visit(server.URL())
		b.wantText(".rows .title", markup)
		for _, page := range fixturePages {
			b.visit(base + page)
			b.wantText("title", markup)
			b.wantText("main", "<img id=injected")
			b.want("document.documentElement.scrollWidth <= innerWidth", "true")
		}
		b.visit(base + "finding?id=F3")
		b.wantText("#excerpts", "line "+markup)
		b.wantText("#log", "log "+markup)
		b.wantText("#analysis-model", "cause "+markup+" [link](https://example.invalid)")
		b.wantText("#analysis-model code", "code"+markup)
	})

	run("a static copy works from its folder", func(b browser) {
		dir := b.TempDir()
		f.check(Export(f.ctx, f.Workspace, dir))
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

	run("a closing server hands over its last state", func(b browser) {
		b.visit(base)
		b.await("[data-connection=live]")
		f.check(f.Store.EndCampaign(f.ctx, store.EndCampaignParams{ID: 1, State: store.Finished}))
		server.site.live.patience = patience
		f.check(server.Close())
		b.await("[data-connection=lost]")
		b.wantText(".bar .state", "finished")
	})
}
