package export_test

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"harrow/internal/base/hint"
	"harrow/internal/crash/finding"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/front/export"
	"harrow/internal/fuzz/harness"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
	"harrow/internal/testbed/staged"
	"harrow/internal/usage/synth"
)

// storedProject has findings whose inputs are its name.
func storedProject(t *testing.T, name string, findings int) *workspace.Workspace {
	ctx := t.Context()
	ws, err := workspace.Home(t.TempDir()).Start(ctx, t.TempDir(), name)
	staged.Must(t, err)
	t.Cleanup(func() { staged.Must(t, ws.Close()) })
	_, err = ws.Store.StartCampaign(ctx, store.StartCampaignParams{StartedAt: time.Now()})
	staged.Must(t, err)
	h, err := ws.Store.AddHarness(ctx, harness.Generated, synth.Target{Name: "parse"})
	staged.Must(t, err)
	revision, err := ws.Store.AddRevision(ctx, h.ID, harness.Code{})
	staged.Must(t, err)
	for id := 1; id <= findings; id++ {
		staged.Must(t, ws.Store.SaveFinding(ctx, finding.Finding{
			Heading: finding.Heading{ID: finding.ID(id), Status: finding.Open}, Identity: finding.Identity{Namesakes: id}, LeadID: id,
			Variants: []finding.Variant{{ID: id, Revision: revision, Input: []byte(name), Failure: finding.Failure{Crash: sanitizer.Crash{Class: sanitizer.Abort}}}},
		}, nil))
	}
	return ws
}

func contents(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	staged.Must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name] = read(t, dir, name)
		}
		return err
	}))
	return files
}

func TestPagesReplaceAnEarlierCopyAndNothingElse(t *testing.T) {
	secret, public := storedProject(t, "undisclosed", 2), storedProject(t, "public", 1)
	for _, manifest := range []bool{true, false} { // the first release wrote none
		dir := t.TempDir()
		_, err := export.Pages(t.Context(), secret, dir)
		staged.Must(t, err)
		if !manifest {
			staged.Must(t, os.Remove(filepath.Join(dir, ".harrow-pages")))
		}
		mine := []string{"about.html", "files/notes.txt", "assets/logo.png"}
		for _, name := range mine {
			staged.Must(t, os.WriteFile(filepath.Join(dir, name), []byte("mine"), 0o600))
		}
		result, err := export.Pages(t.Context(), public, dir)
		staged.Must(t, err)
		files := contents(t, dir)
		for name, text := range files {
			if strings.Contains(text, "undisclosed") || strings.Contains(name, "F2") {
				t.Errorf("with a manifest: %v, %s is left", manifest, name)
			}
		}
		if files["files/F1/input"] != "public" || len(result.Left) > 0 || slices.ContainsFunc(mine, func(name string) bool { return files[name] != "mine" }) {
			t.Errorf("with a manifest: %v, the folder has %v and the result is %+v", manifest, slices.Sorted(maps.Keys(files)), result)
		}
		wantNames(t, filepath.Join(dir, "files"), "F1", "notes.txt")
	}
}

func TestPagesOverwriteNoFileOfTheUsers(t *testing.T) {
	first, second := storedProject(t, "first", 2), storedProject(t, "second", 1)
	refused := func(dir, name string) {
		t.Helper()
		before := contents(t, dir)
		_, err := export.Pages(t.Context(), second, dir)
		if err == nil || !strings.Contains(err.Error(), name) || !strings.Contains(hint.Of(err), "--out") || !maps.Equal(before, contents(t, dir)) {
			t.Errorf("with %s in the way, the error is %v and the folder has %v", name, err, slices.Sorted(maps.Keys(contents(t, dir))))
		}
	}
	dir := t.TempDir()
	staged.Must(t, os.WriteFile(filepath.Join(dir, "index.html"), []byte("my site"), 0o600))
	refused(dir, "index.html")

	dir = t.TempDir()
	_, err := export.Pages(t.Context(), first, dir)
	staged.Must(t, err)
	for _, name := range []string{"files/F1/input", "files/F2/input"} {
		staged.Must(t, os.WriteFile(filepath.Join(dir, name), []byte("edited"), 0o600))
	}
	refused(dir, "files/F1/input")
	staged.Must(t, os.Remove(filepath.Join(dir, "files/F1/input")))
	for range 2 {
		if result, err := export.Pages(t.Context(), second, dir); err != nil || !slices.Equal(result.Left, []string{"files/F2/input"}) || read(t, dir, "files/F2/input") != "edited" {
			t.Errorf("got %+v (%v)", result, err)
		}
	}
}
