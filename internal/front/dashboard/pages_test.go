package dashboard

import (
	"database/sql"
	"fmt"
	"html"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"pgregory.net/rapid"

	"harrow/internal/flow/report"
	"harrow/internal/library/source"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
)

func wantAll(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%.3000s", part, text)
		}
	}
}

// matches returns the first group of each match.
func matches(pattern, text string) (groups []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		groups = append(groups, html.UnescapeString(match[1]))
	}
	return groups
}

func TestPagesShowWhatIsStored(t *testing.T) {
	f := newFixture(t, small)
	base := serve(t, f.home).ProjectURL(f.ID)
	source := "source?id=" + fileID(fixtureFile)
	for page, parts := range map[string][]string{
		"":                 {"interrupted", "8s <small>core time", "58.3%", "2 vulnerabilities besides 1 not the library's", "$0.42", "harness_1, round 3: 36.4% of lines, 27.2% of branches; the harness reached its plateau"},
		"harnesses":        {"harness_2", "plateau", "50.0%"},
		"harness?id=1":     {"in use", "it does not compile", "havoc", "new</span>();"},
		"revision?id=1":    {"Why it was rejected"},
		"revision?id=2":    {`"removed"><td class="text">-old();`, `"added"><td class="text">&#43;new();`},
		"coverage":         {"700 of 1,200", source},
		source:             {`id="L9" class="hit"`, `id="L10" class="partial"`, ">1/2<", `id="L701" class="missed"`, "700 of 1,200 lines of code ran", "Line numbers 1–1,000<"},
		source + "&page=2": {`id="L1001"`, `id="L1200"`},
		"gaps":             {source + "#L701"},
		"untouched":        {"1 public function never ran", graphLink("print")},
		graphLink("parse"): {`class="partial" data-stop`, "700 of 1,000 lines", `class="missed" data-stop`},
		"finding?id=F3":    {source + "&amp;page=2#L1100", "revision?id=2#L2", "00 ff 0d 0a", "needs human review", "written by the model", "by the built-in rules"},
		"timeline":         {"1 gap reached<"},
		"transcripts":      {"interrupted", "$0.420"},
	} {
		t.Run(page, func(t *testing.T) { wantAll(t, get(t, base+page), parts...) })
	}
}

func TestOverviewFollowsTheCampaignsState(t *testing.T) {
	f := newFixture(t, size{harnesses: 4, rounds: 4})
	overview := serve(t, f.home).ProjectURL(f.ID)
	writer := f.writer(true)
	wantAll(t, get(t, overview), `"state running online"`, `aria-current="step"><span>fuzz`, "at most</small> 6s") // 12 s on two cores
	f.check(writer.Store.EndCampaign(f.ctx, store.EndCampaignParams{ID: 1, State: store.Failed, Failure: "no room"}))
	f.check(writer.Close())
	wantAll(t, get(t, overview), "failed at the fuzz stage", "no room")
}

func TestOverviewListsWorkersWhileTheCampaignRuns(t *testing.T) {
	f := newFixture(t, small)
	overview := serve(t, f.home).ProjectURL(f.ID)
	writer := f.writer(true)
	must(writer.Store.JoinFleet(f.ctx, "owner"))
	f.check(writer.Store.SetCensus(f.ctx, store.AsJSON(&store.Census{Depth: 7, Waiting: 1, Running: 2, Workers: []store.Worker{
		{Name: "<oak>:1", Cores: 2, Rounds: 2, ExecsPerSecond: 45_000}, {Name: "elm:2", Cores: 1, Declines: "it is older"},
	}})))
	wantAll(t, get(t, overview), "2 rounds running and 1 waiting; 7 waiting", "&lt;oak&gt;:1", short(45_000), "declines: it is older")
	if f.check(writer.Close()); strings.Contains(get(t, overview), "elm:2") {
		t.Error("an interrupted campaign still shows its workers")
	}
}

func TestEmptyPagesSayWhatWillAppear(t *testing.T) {
	f := emptyFixture(t)
	base := serve(t, f.home).ProjectURL(f.ID)
	wantAll(t, get(t, base), "not measured yet", "The chart starts when the first round ends")
	for _, page := range []string{"harnesses", "coverage", "gaps", "untouched", "entries", "unbuilt", "change", "findings", "timeline", "transcripts"} {
		wantAll(t, get(t, base+page), `class="empty"`)
	}
}

func TestFindingsComeWorstFirstFilteredAndPaged(t *testing.T) {
	f := newFixture(t, size{harnesses: 1, rounds: 1, findings: 90})
	base := serve(t, f.home).ProjectURL(f.ID)
	list := func(page string) (ids []string, pages int) {
		for ; page != ""; pages++ {
			text := get(t, base+page)
			ids = append(ids, matches(`<tr id="(F\d+)"`, text)...)
			page = strings.Join(matches(`rel="next" href="(.*?)"`, text), "")
		}
		return ids, pages
	}
	if ids, pages := list("findings"); len(ids) != 90 || pages != 2 || ids[0] != "F3" || ids[30] != "F2" || ids[60] != "F1" {
		t.Errorf("%d pages of %v", pages, ids)
	}
	for query, want := range map[string]int{
		"verdict=vulnerability": 60, "verdict=vulnerability&severity=low": 30, "status=fixed": 0, "severity=x": 0,
		"q=+STEP1": 11, "q=cwe-122": 30, "q=125": 60, "q=heap+buffer+overflow+(write)": 30, "q=read+harness_bug": 30, "page=99": 40, "page=-1": 90, "page=x": 90,
	} {
		if ids, _ := list("findings?" + query); len(ids) != want {
			t.Errorf("%s lists %d findings, want %d", query, len(ids), want)
		}
	}
	wantAll(t, get(t, base+"findings?severity=low&page=2"),
		`"findings?severity=high">high <span>30`, `"findings?severity=low&amp;verdict=vulnerability">vulnerability <span>30`)
}

func TestStaticCopyHasEveryFileThatItLinksTo(t *testing.T) {
	f := newFixture(t, small)
	dir := t.TempDir()
	f.copyTo(dir)
	copied := os.DirFS(dir)
	pages := must(fs.Glob(copied, "*.html"))
	for _, page := range fixturePages {
		if name := fileName(must(url.Parse(page))); page != "" && !slices.Contains(pages, name) {
			t.Errorf("%s is not among %v", name, pages)
		}
	}
	for _, page := range pages {
		text := string(must(fs.ReadFile(copied, page)))
		for _, link := range matches(` (?:href|src|action)="([^"#][^"]*)"`, text) {
			if _, err := fs.Stat(copied, must(url.Parse(link)).Path); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
		if strings.Contains(text, "live.js") {
			t.Errorf("%s would ask a server for updates", page)
		}
	}
	if input := must(fs.ReadFile(copied, "files/F1/input")); string(input) != fixtureInput {
		t.Errorf("the input became %q", input)
	}
}

func TestStaticCopyNamesNoFolderOfThisMachine(t *testing.T) {
	f := newFixture(t, small)
	f.Origin = source.Origin{Location: "/checkouts/R&D/c++ lib"}
	f.check(f.Store.SaveProject(f.ctx, store.SaveProjectParams{Name: "lib", Origin: store.AsJSON(f.Origin), Snapshot: store.AsJSON(f.Snapshot)}))
	f.check(f.Note(f.ctx, "", "whole log: "+f.Dir+"/work/build.log, with -I"+f.Origin.Location+"/include and lib"+f.Origin.Location))
	copied := map[string]string{}
	f.check(Copy(f.ctx, f.Workspace, func(name string, content []byte) error {
		copied[name] = html.UnescapeString(string(content))
		return nil
	}))
	for name, text := range copied {
		if strings.Contains(text, string(f.home)) || strings.Count(text, "/checkouts") != strings.Count(text, "lib/checkouts") {
			t.Errorf("%s names a folder", name)
		}
	}
	wantAll(t, copied["timeline.html"], "whole log: WORKSPACE/work/build.log, with -ISOURCE/include and lib/checkouts")
	wantAll(t, copied["files/F3/report.md"], report.TestCommandElsewhere)
}

func TestProjectsAreSortedAcrossPages(t *testing.T) {
	home := workspace.Home(t.TempDir())
	for i := range rowsPerPage + 1 { // the last by name has the latest campaign
		ws := must(home.Start(t.Context(), t.TempDir(), fmt.Sprintf("p%02d", i)))
		must(ws.Store.StartCampaign(t.Context(), store.StartCampaignParams{StartedAt: time.Unix(int64(1e9+i), 0)}))
		if err := ws.Close(); err != nil {
			t.Fatal(err)
		}
	}
	list := serve(t, home).URL()
	first, second := matches(`id="project-(\w+)"`, get(t, list)), matches(`id="project-(\w+)"`, get(t, list+"?page=2"))
	if first[0] != "p50" || !slices.Equal(second, []string{"p00"}) {
		t.Errorf("the pages hold %v and %v", first, second)
	}
}

func TestACampaignsTimeLeavesOutItsPauses(t *testing.T) {
	f := emptyFixture(t)
	must(f.Store.StartCampaign(f.ctx, store.StartCampaignParams{StartedAt: time.Now().Add(-48 * time.Hour)}))
	f.check(f.Store.AddCampaignTime(f.ctx, 2*3600))
	f.check(f.writer(true).Close())
	f.check(f.Store.EndCampaign(f.ctx, store.EndCampaignParams{ID: 1, State: store.Finished, EndedAt: sql.NullTime{Time: time.Now(), Valid: true}}))
	if seconds := must(f.LastCampaign(f.ctx)).Seconds; seconds <= 2*3600 {
		t.Errorf("attending it left its time at %v", seconds)
	}
	wantAll(t, get(t, serve(t, f.home).ProjectURL(f.ID)), "<dt>At work for</dt><dd>2h")
}

func TestMacrosAreNoLinesOfCode(t *testing.T) {
	got := macroLines("a\n # define B \\\r\n  c\nd\n#define E\n#defined\n")
	if lines := slices.Sorted(maps.Keys(got)); !slices.Equal(lines, []int{2, 3, 5}) {
		t.Errorf("got %v", lines)
	}
}

func TestHighlightKeepsTheTextAndAddsOnlyItsOwnTags(t *testing.T) {
	ownTag := regexp.MustCompile(`<span class="[cknps]">|</span>`)
	pieces := rapid.SampledFrom([]string{"/*", "*/", "//", `"`, "'", `\`, "<b>", "&amp;", "#", "int", "0x1f", " ", "é", "\xff", "\n"})
	rapid.Check(t, func(t *rapid.T) {
		source := strings.Join(rapid.SliceOf(pieces).Draw(t, "pieces"), "") + "\n"
		var back strings.Builder
		for _, line := range highlight(source, 1) {
			text := ownTag.ReplaceAllString(string(line), "")
			if strings.ContainsAny(text, `<>"`) {
				t.Fatalf("%q is not escaped", line)
			}
			back.WriteString(html.UnescapeString(text) + "\n")
		}
		if back.String() != string([]rune(source)) {
			t.Fatalf("got %q", back.String())
		}
	})
}

func TestHighlightCarriesACommentOntoALaterPage(t *testing.T) {
	var got []string
	for _, line := range highlight("a /* b\r\nif */ if (\"//\") 1.5\r\n", 2) {
		got = append(got, string(line))
	}
	want := `<span class="c">if */</span> <span class="k">if</span> (<span class="s">&#34;//&#34;</span>) <span class="n">1.5</span>`
	if !slices.Equal(got, []string{want}) {
		t.Errorf("got %q", got)
	}
}

// BenchmarkPages fetches each page of a large project over HTTP. The CPU time includes the client's.
func BenchmarkPages(b *testing.B) {
	f := newFixture(b, size{harnesses: 200, rounds: 5000, findings: 2000})
	server := serve(b, f.home)
	addresses := []string{server.URL()}
	for _, page := range append(fixturePages, "findings?page=20&verdict=vulnerability&q=step", "timeline?page=100") {
		addresses = append(addresses, server.ProjectURL(f.ID)+page)
	}
	for _, address := range addresses {
		name := strings.NewReplacer(server.ProjectURL(f.ID), "project:", server.URL(), "projects").Replace(address)
		b.Run(name, func(b *testing.B) {
			before := cpuTime(b)
			for b.Loop() {
				get(b, address)
			}
			b.ReportMetric((cpuTime(b)-before).Seconds()*1000/float64(b.N), "cpu-ms/page")
			b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N), "ms/page")
		})
	}
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
