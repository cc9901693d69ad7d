package dashboard

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"harrow/internal/base/hint"
	"harrow/internal/flow/report"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
)

type reply struct {
	status int
	header http.Header
	body   string
}

func request(t testing.TB, method, address, host string) reply {
	t.Helper()
	r := must(http.NewRequestWithContext(t.Context(), method, address, nil))
	r.Host = host
	return send(t, r)
}

func send(t testing.TB, r *http.Request) reply {
	t.Helper()
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	return reply{response.StatusCode, response.Header, string(must(io.ReadAll(response.Body)))}
}

func get(t testing.TB, address string) string {
	t.Helper()
	r := request(t, http.MethodGet, address, "")
	if r.status != http.StatusOK {
		t.Fatalf("%s: status %d\n%s", address, r.status, r.body)
	}
	return r.body
}

func TestAnswersOnlyToItsOwnNames(t *testing.T) {
	t.Setenv("CODESPACE_NAME", "mine")
	t.Setenv("GITHUB_CODESPACES_PORT_FORWARDING_DOMAIN", "codespaces.invalid")
	server := serve(t, workspace.Home(t.TempDir()))
	forwarded := fmt.Sprintf("mine-%d.codespaces.invalid", server.Port)
	if server.URL() != "https://"+forwarded+"/" || server.Exposed {
		t.Errorf("the address is %s, exposed: %v", server.URL(), server.Exposed)
	}
	for host, want := range map[string]int{
		"localhost:9": 200, "LOCALHOST": 200, "127.0.0.1:8765": 200, "[::1]:8765": 200, forwarded: 200,
		"site.invalid": 403, "localhost.site.invalid": 403, "192.0.2.1": 403, "other" + forwarded: 403,
	} {
		for _, path := range []string{"/", "/api/projects", "/assets/base.css"} {
			r := request(t, http.MethodGet, fmt.Sprintf("http://127.0.0.1:%d%s", server.Port, path), host)
			if policy := r.header.Get("Content-Security-Policy"); r.status != want || !strings.HasPrefix(policy, "default-src 'none'") {
				t.Errorf("Host %s, %s: status %d, policy %q", host, path, r.status, policy)
			}
		}
	}
}

func TestExposedServerTakesAddressesButNoForeignNames(t *testing.T) {
	exposed := hosts{names: []string{"build-box"}, anyAddress: true}
	if !exposed.allow("192.0.2.1:8765") || !exposed.allow("build-box:8765") || exposed.allow("site.invalid:8765") {
		t.Error("wrong hosts are allowed")
	}
}

func TestOthersNeedTheToken(t *testing.T) {
	f := newFixture(t, small)
	server := serveFor(t, f.home, os.Geteuid()+1)
	base := server.ProjectURL(f.ID)
	for _, address := range []string{
		server.URL(), server.URL() + "events", server.URL() + "api/projects", base + "finding?id=F3", base + "files/F1/input", base + "graphs/all.dot",
		server.URL() + "assets/../api/projects",
	} {
		separator := map[bool]string{false: "?", true: "&"}[strings.Contains(address, "?")]
		for _, token := range []string{"", separator + "token=", separator + "token=" + server.Token[1:]} {
			if r := request(t, http.MethodGet, address+token, ""); r.status != http.StatusUnauthorized || !strings.Contains(r.body, "link that Harrow printed") || strings.Contains(r.body, "café") {
				t.Errorf("%s: status %d\n%s", address+token, r.status, r.body)
			}
		}
	}
	if page := get(t, server.WithToken(base+"findings")); !strings.Contains(page, "F3") || strings.Contains(page, server.Token) {
		t.Errorf("with the token, the page reads:\n%s", page)
	}
	r := must(http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL()+"api/projects", nil))
	r.Header.Set("Authorization", "Bearer "+server.Token)
	if reply := send(t, r); reply.status != http.StatusOK {
		t.Errorf("with a header, the status is %d", reply.status)
	}
	if other := serve(t, f.home); other.Token == server.Token {
		t.Error("two servers have one token")
	}
}

func TestTheUsersOwnProgramsNeedNoToken(t *testing.T) {
	home := workspace.Home(t.TempDir())
	server := serve(t, home)
	for _, address := range []string{server.URL(), server.URL() + "?token=old", server.WithToken(server.URL())} {
		if r := request(t, http.MethodGet, address, ""); r.status != http.StatusOK || r.header.Get("Set-Cookie") != "" {
			t.Errorf("%s: status %d, with %v", address, r.status, r.header)
		}
	}
	if runtime.GOARCH == "amd64" || runtime.GOARCH == "arm64" { // as the kernel writes them there
		for address, want := range map[string]string{
			"[::1]:8765": "00000000000000000000000001000000:223D", "127.0.0.1:80": "0000000000000000FFFF00000100007F:0050",
		} {
			if got := spell(netip.MustParseAddrPort(address), 16); got != want {
				t.Errorf("%s is spelled %s", address, got)
			}
		}
	}
}

func TestGraphsAreFilesOfTheirFormats(t *testing.T) {
	f := newFixture(t, small)
	graphs := serve(t, f.home).ProjectURL(f.ID) + "graphs/"
	var drawn struct {
		Labels []string `xml:"g>text"`
	}
	f.check(xml.Unmarshal([]byte(get(t, graphs+fileID("parse")+".svg")), &drawn))
	if len(drawn.Labels) != 4 || !strings.HasSuffix(drawn.Labels[0], "onerror=alert(1)>") || drawn.Labels[1] != "70%" {
		t.Errorf("the drawing's labels are %q", drawn.Labels)
	}
	for _, name := range []string{"all.dot", fileID("print") + ".dot"} {
		wantAll(t, get(t, graphs+name), `f0 [label="parse\"'>`, `\n700 of 1000 lines", class="partial"`, "f0 -> f0;", "f0 -> f1;", "f1 -> f0;")
	}
}

func TestBusyPortGivesALaterOne(t *testing.T) {
	home := workspace.Home(t.TempDir())
	first := serve(t, home)
	second := must(Start(home, "", first.Port))
	if second.Port <= first.Port || !strings.Contains(get(t, second.URL()), "No projects yet") {
		t.Errorf("with %d busy, it took %d", first.Port, second.Port)
	}
	if err := second.Close(); err != nil {
		t.Error(err)
	}
	if _, err := Start(home, "", -1); !strings.Contains(hint.Of(err), "--port") {
		t.Errorf("an impossible port gave %v", err)
	}
}

func TestServesNothingByPathAndChangesNothing(t *testing.T) {
	f := newFixture(t, small)
	server := serve(t, f.home)
	base := server.ProjectURL(f.ID)
	before := must(f.Store.DataVersion(f.ctx))
	for _, address := range []string{
		base + "source?id=secret.txt", base + "source?id=" + fileID("secret.txt"), base + "source?id=../" + store.FileName,
		base + "files/F1/..%2F..%2F" + store.FileName, base + "files/F9/input", base + store.FileName,
		base + "finding?id=F9", base + "finding?id=x", base + "harness?id=x", base + "revision?id=99", base + "graph",
		base + "graphs/all.svg", base + "graphs/x.dot", base + "graphs/all.png", base + "transcript",
		server.URL() + "projects/..%2F" + f.ID + "/", server.URL() + "projects/absent/", server.URL() + "api/projects/absent",
	} {
		if r := request(t, http.MethodGet, address, ""); r.status != http.StatusNotFound {
			t.Errorf("%s: status %d", address, r.status)
		}
	}
	for _, page := range fixturePages {
		get(t, base+page)
		if r := request(t, http.MethodPost, base+page, ""); r.status != http.StatusMethodNotAllowed {
			t.Errorf("POST %s: status %d", page, r.status)
		}
	}
	if must(f.Store.DataVersion(f.ctx)) != before {
		t.Error("the dashboard wrote to the database")
	}
}

func TestBrokenProjectDoesNotHideTheOthers(t *testing.T) {
	f := newFixture(t, small)
	broken := filepath.Join(string(f.home), "broken")
	f.check(os.Mkdir(broken, 0o700))
	f.check(os.WriteFile(filepath.Join(broken, store.FileName), []byte(strings.Repeat("no database ", 100)), 0o600))
	wantAll(t, get(t, serve(t, f.home).URL()), "unreadable", "not a database", "58.3%")
}

func TestAPIHasTheDataOfTheCommands(t *testing.T) {
	f := newFixture(t, small)
	api := serve(t, f.home).URL() + "api/projects"
	status := must(f.Status(f.ctx))
	sameJSON(t, get(t, api), []workspace.Status{status})
	sameJSON(t, get(t, api+"/"+f.ID), status)
	sameJSON(t, get(t, api+"/"+f.ID+"/findings"), must(report.Findings(f.ctx, f.Workspace)))
	sameJSON(t, get(t, api+"/"+f.ID+"/findings/F2"), must(report.Load(f.ctx, f.Workspace, 2)))
	sameJSON(t, get(t, serve(t, workspace.Home(t.TempDir())).URL()+"api/projects"), []workspace.Status{})
}

func sameJSON[T any](t *testing.T, got string, want T) {
	t.Helper()
	if diff := cmp.Diff(string(must(json.MarshalIndent(want, "", "  "))), strings.TrimSpace(got)); diff != "" {
		t.Error(diff)
	}
}

func TestDownloadsAreExactAndNeverShown(t *testing.T) {
	f := newFixture(t, small)
	files := serve(t, f.home).ProjectURL(f.ID) + "files/F1/"
	r := request(t, http.MethodGet, files+"input", "")
	if r.body != fixtureInput || r.header.Get("Content-Disposition") != "attachment; filename=input" {
		t.Errorf("got %q as %v", r.body, r.header)
	}
	wantAll(t, get(t, files+"patch-1.diff"), "-old\n+"+markup)
	wantAll(t, get(t, files+"report.md"), "F1", "CWE-125")
}
