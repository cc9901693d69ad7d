package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"time"

	"harrow/internal/base/hint"
	"harrow/internal/base/sandbox"
	"harrow/internal/flow/plan"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/dict"
	"harrow/internal/fuzz/mutator"
	"harrow/internal/library/build"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
	"harrow/internal/usage/synth"
)

var validName = regexp.MustCompile(`^\w[\w.-]{0,99}$`)

// CheckName fails for a name that no harness may have.
func CheckName(name string) error {
	if !validName.MatchString(name) {
		return hint.Wrap(fmt.Errorf("%q cannot name a harness", name), "use up to 100 letters, digits, _, . and -")
	}
	return nil
}

// Add stores a harness that has no source yet, unless one has its name, and returns it.
func Add(ctx context.Context, ws *workspace.Workspace, origin store.HarnessOrigin, target synth.Target) (store.Harness, error) {
	if err := CheckName(target.Name); err != nil {
		return store.Harness{}, err
	}
	if err := ws.Store.AddHarness(ctx, target.Name, origin, store.AsJSON(target)); err != nil {
		return store.Harness{}, err
	}
	return ws.Store.HarnessNamed(ctx, target.Name)
}

// Audition examines a draft, and stores it as a revision with its verdict. Inputs that failed
// go to triage either way. The revision in use stays as it is.
func Audition(ctx context.Context, ws *workspace.Workspace, harnessID int, draft plan.Draft) (*Candidate, error) {
	h, err := ws.Store.Harness(ctx, harnessID)
	if err != nil {
		return nil, err
	}
	c, err := Examine(ctx, ws, h, draft)
	if err != nil {
		return nil, err
	}
	if err := c.record(ctx); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c *Candidate) record(ctx context.Context) error {
	ws, r := c.ws, c.Revision
	earlier, err := ws.Store.Revisions(ctx, r.HarnessID)
	if err != nil {
		return err
	}
	for _, other := range earlier {
		if Same(other, c.draft) {
			c.Revision = other
		}
	}
	if c.Revision.ID == 0 {
		c.Revision, err = ws.Store.AddRevision(ctx, store.AddRevisionParams{
			HarnessID: r.HarnessID, Author: r.Author, Source: r.Source, Language: r.Language,
			Flags: r.Flags, Layout: r.Layout, File: r.File, CreatedAt: time.Now(),
		})
		if err != nil {
			return err
		}
	}
	reason := ""
	if c.Rejection != nil {
		reason = c.Rejection.Reason
	}
	if err := ws.Store.SetRejection(ctx, reason, c.Revision.ID); err != nil {
		return err
	}
	return Suspect(ctx, ws, c.Revision, 0, store.FromReplay, c.suspects)
}

// Same reports whether a draft would be the revision over again.
func Same(r store.Revision, d plan.Draft) bool {
	drafted := store.Revision{Source: d.Source, Language: d.Language, Flags: store.AsJSON(d.Flags), File: d.File}
	return fingerprint(r) == fingerprint(drafted) && r.Layout.V.SameShape(d.Layout)
}

// DraftOf returns a stored revision as a draft without seeds, to be examined against a new build.
func DraftOf(r store.Revision) plan.Draft {
	return plan.Draft{Author: r.Author, Source: r.Source, Language: r.Language, Flags: r.Flags.V, Layout: r.Layout.V, File: r.File}
}

// Gain returns how many more lines and branches the project would reach with the candidate in
// place of the revision in use, and how many of them are branches.
func (c *Candidate) Gain(ctx context.Context) (reached, branches int, err error) {
	ws := c.ws
	meter, err := Meter(ctx, ws)
	if err != nil {
		return 0, 0, err
	}
	binary, err := Binary(ctx, ws, c.Revision, build.Coverage)
	if err != nil {
		return 0, 0, err
	}
	inputs, err := c.Inputs.Files()
	if err != nil {
		return 0, 0, err
	}
	own := c.Inputs.Dir.Join("..", "profile").File("own.profdata")
	if err := meter.Profile(ctx, binary, inputs, own); err != nil {
		return 0, 0, err
	}
	defer ws.Turn("coverage")()
	with, err := together(ctx, ws, c.harness, binary, own)
	if err != nil {
		return 0, 0, err
	}
	now, err := store.OrZero(ws.Store.LastCampaign(ctx))
	return with.Totals().Reached() - now.Coverage.V.Reached(), with.Totals().Branches - now.Coverage.V.Branches, err
}

// Admit puts a candidate that passed its audition to use.
func (c *Candidate) Admit(ctx context.Context) (Measurement, error) {
	ws := c.ws
	defer turn(ws, c.harness.ID)()
	h, current, err := Current(ctx, ws, c.harness.ID)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return Measurement{}, err
	}
	lasting := Corpus(ws, h.Name)
	before, err := lasting.Files()
	if err != nil {
		return Measurement{}, err
	}
	reshaped := h.RevisionID != 0 && !c.draft.Layout.SameShape(current.Layout.V)
	if reshaped { // a round may have ended since the audition
		if _, err := c.Inputs.AddEach(converted(corpus.Each(ws.Box, before), current.Layout.V, c.draft.Layout)); err != nil {
			return Measurement{}, err
		}
	}
	inputs, err := c.Inputs.Files()
	if err != nil {
		return Measurement{}, err
	}
	// New inputs are in place before the switch and old ones go after it, so a kill loses none.
	if _, err := lasting.AddEach(corpus.Each(ws.Box, inputs)); err != nil {
		return Measurement{}, err
	}
	if err := c.switchOver(ctx, h); err != nil {
		return Measurement{}, err
	}
	if reshaped {
		if err := lasting.Remove(slices.DeleteFunc(before, func(f sandbox.File) bool { return ws.Box.Exists(c.Inputs.Dir.File(f.Name)) })); err != nil {
			return Measurement{}, err
		}
	}
	return measure(ctx, ws, h, c.Revision)
}

func (c *Candidate) switchOver(ctx context.Context, h store.Harness) error {
	ws := c.ws
	format, err := c.recognize()
	if err != nil {
		return err
	}
	mined, err := mine(ctx, ws, h)
	if err != nil {
		return err
	}
	if err := ws.Store.SaveDictionary(ctx, h.ID, store.MinedTokens, dict.Format(mined)); err != nil {
		return err
	}
	if err := AddTokens(ctx, ws, h, store.ProjectTokens, c.draft.Tokens); err != nil {
		return err
	}
	if err := ws.Box.WriteFile(Dir(h.Name).File("harness"+c.Revision.Language.Extension()), []byte(c.Revision.Source)); err != nil {
		return err
	}
	return ws.Store.AdmitHarness(ctx, store.AdmitHarnessParams{
		ID: h.ID, RevisionID: c.Revision.ID, BuildKey: ws.BuildKey(), Format: cmp.Or(h.Format, format),
	})
}

// recognize names the input's format, from the seeds that the harness makes something of and
// the functions that it calls.
func (c *Candidate) recognize() (mutator.Format, error) {
	files, err := c.Inputs.Files()
	if err != nil {
		return "", err
	}
	payloads, err := corpus.Load(c.ws.Box, files[:min(200, len(files))])
	for i, input := range payloads {
		payloads[i], _ = c.draft.Layout.Split(input)
	}
	return mutator.Recognize(payloads, slices.Sorted(maps.Keys(c.Coverage.Entered()))), err
}

// SetAside takes a harness out of use, with the reason. Its corpus stays.
func SetAside(ctx context.Context, ws *workspace.Workspace, h store.Harness, state store.HarnessState, reason string) error {
	return ws.Store.SetHarnessAside(ctx, store.SetHarnessAsideParams{ID: h.ID, State: state, Reason: reason, BuildKey: ws.BuildKey()})
}

// Ready reports whether a harness was last checked against the current build, and nothing that
// this left in the work folder has gone since.
func Ready(ws *workspace.Workspace, h store.Harness) bool {
	return h.BuildKey == ws.BuildKey() && (h.State != store.Admitted || ws.Box.Exists(profile(h)))
}
