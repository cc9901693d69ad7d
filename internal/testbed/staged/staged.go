// Package staged gives tests a project that is built and has suspects, without waiting for a
// fuzzer to find them.
package staged

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"harrow/internal/crash/finding"
	"harrow/internal/flow/plan"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/harness"
	"harrow/internal/library/build"
	"harrow/internal/library/source"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
	"harrow/internal/testbed"
	"harrow/internal/usage/layout"
	"harrow/internal/usage/synth"
)

// Project is a locked and equipped project, whose source is a folder that the test may edit.
type Project struct {
	*workspace.Workspace
	t      testing.TB
	folder string
}

// Must fails the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// New builds a copy of the files, and begins a campaign.
func New(t testing.TB, files fs.FS) *Project {
	t.Helper()
	root := filepath.Join(t.TempDir(), "café space")
	s := &Project{t: t, folder: filepath.Join(root, "library")}
	Must(t, os.CopyFS(s.folder, files))
	var err error
	s.Workspace, err = workspace.Home(filepath.Join(root, "home")).Start(t.Context(), s.folder, "")
	Must(t, err)
	t.Cleanup(func() { Must(t, s.Close()) })
	Must(t, s.Lock(t.Context()))
	Must(t, s.Equip(t.Context(), workspace.Machine{Tools: testbed.Tools(t), Jobs: 2}))
	s.Rebuild()
	return s
}

// Text returns a file of the folder.
func (s *Project) Text(name string) string {
	s.t.Helper()
	text, err := os.ReadFile(filepath.Join(s.folder, name))
	Must(s.t, err)
	return string(text)
}

// Write replaces a file of the folder.
func (s *Project) Write(name, text string) {
	s.t.Helper()
	Must(s.t, os.WriteFile(filepath.Join(s.folder, name), []byte(text), 0o600))
}

// Edit replaces text that a file of the folder must hold.
func (s *Project) Edit(name, old, replacement string) {
	s.t.Helper()
	text := s.Text(name)
	if !strings.Contains(text, old) {
		s.t.Fatalf("%s does not hold %q", name, old)
	}
	s.Write(name, strings.ReplaceAll(text, old, replacement))
}

// Rebuild fetches and builds the folder, and begins the next campaign.
func (s *Project) Rebuild() {
	s.t.Helper()
	ctx := s.t.Context()
	Must(s.t, s.Fetch(ctx))
	recipes, err := build.Detect(s.Box, workspace.SourceDir)
	Must(s.t, err)
	recipes[0].Flags = s.Config.Build.Flags
	Must(s.t, s.Build(ctx, recipes[0], nil))
	_, err = s.Store.StartCampaign(ctx, store.StartCampaignParams{Planner: plan.Builtin, Snapshot: store.AsJSON(s.Snapshot), StartedAt: time.Now()})
	Must(s.t, err)
}

// Adopt puts a harness of the project's own to use, with a corpus.
func (s *Project) Adopt(file string, inputs ...string) harness.Revision {
	s.t.Helper()
	return s.admit(harness.Adopted, file, layout.Layout{}, inputs)
}

// Generated puts a file of the folder to use as if a planner had written it.
func (s *Project) Generated(file string, l layout.Layout, inputs ...string) harness.Revision {
	s.t.Helper()
	return s.admit(harness.Generated, file, l, inputs)
}

func (s *Project) admit(origin harness.Origin, file string, l layout.Layout, inputs []string) harness.Revision {
	s.t.Helper()
	ctx := s.t.Context()
	h, err := s.Store.AddHarness(ctx, origin, synth.Target{Name: source.Stem(file)})
	Must(s.t, err)
	draft := harness.Code{Source: s.Text(file), Language: build.C, Layout: l}
	if origin == harness.Adopted {
		draft.File = file
	}
	if source.IsCXX(file) {
		draft.Language = build.CXX
	}
	if origin == harness.Adopted {
		rig, err := s.Rig(ctx, h.Revise(draft))
		Must(s.t, err)
		draft.Terms.Helpers, err = rig.FindHelpers(ctx)
		Must(s.t, err)
		options, _ := s.Box.ReadFile(workspace.SourceDir.File(strings.TrimSuffix(file, filepath.Ext(file))+".options"), 1<<10) // most have none
		draft.Terms.Apply(source.ParseOptions(options))
	}
	return s.use(h, draft, inputs)
}

// Written puts code to use that lies in no file, as a planner's does.
func (s *Project) Written(code harness.Code, inputs ...string) harness.Revision {
	s.t.Helper()
	h, err := s.Store.AddHarness(s.t.Context(), harness.Generated, synth.Target{Name: "written"})
	Must(s.t, err)
	return s.use(h, code, inputs)
}

func (s *Project) use(h harness.Harness, code harness.Code, inputs []string) harness.Revision {
	s.t.Helper()
	ctx := s.t.Context()
	revision, err := s.Store.AddRevision(ctx, h.ID, code)
	Must(s.t, err)
	h.State, h.RevisionID, h.BuildKey = harness.Admitted, revision.ID, s.BuildKey()
	Must(s.t, s.Store.SaveStanding(ctx, h))
	for _, input := range inputs {
		_, _, err := harness.Corpus(s.Box, h.Name).Add([]byte(input))
		Must(s.t, err)
	}
	return revision
}

// Suspect hands inputs to triage.
func (s *Project) Suspect(revision harness.Revision, origin finding.Origin, inputs ...string) {
	s.t.Helper()
	Must(s.t, s.Store.Atomically(s.t.Context(), func(q *store.Queries) error {
		for _, input := range inputs {
			suspect := store.AddSuspectParams{RevisionID: revision.ID, Origin: origin, Hash: corpus.Name([]byte(input)), Input: []byte(input)}
			if err := q.AddSuspect(s.t.Context(), suspect); err != nil {
				return err
			}
		}
		return nil
	}))
}
