package mcpserver

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"harrow/internal/base/hint"
	"harrow/internal/base/sandbox"
	"harrow/internal/flow/roster"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/cover"
	"harrow/internal/fuzz/harness"
	"harrow/internal/library/build"
	"harrow/internal/state/store"
	"harrow/internal/usage/layout"
)

// work is a harness as a client has it: its draft if there is one, or else its last revision.
type work struct {
	harness.Harness // only named, if it is not stored
	draft           harness.Draft
	drafted         bool
}

const (
	maxHarness = 512 << 10
	maxDraft   = 64 << 20
)

func (d *desk) draftFile(name string) sandbox.File {
	return d.dir.Join("drafts").File(corpus.Name([]byte(name)))
}

// find returns the work on a harness. Its draft has no source if there is none yet.
func (d *desk) find(ctx context.Context, name string) (w work, err error) {
	if err := harness.CheckName(name); err != nil {
		return w, err
	}
	if w.Harness, err = store.OrZero(d.ws.Store.HarnessNamed(ctx, name)); err != nil {
		return w, err
	}
	w.Name = name
	switch text, err := d.ws.Box.ReadFile(d.draftFile(name), maxDraft); {
	case err == nil:
		w.drafted = true
		err = json.Unmarshal(text, &w.draft)
		return w, err
	case !errors.Is(err, fs.ErrNotExist):
		return w, err
	case d.Draft != nil && name == d.Subject:
		w.draft, w.drafted = *d.Draft, true
		w.draft.Seeds = nil // the project's samples, which are added again
		return w, nil
	}
	revisions, err := d.ws.Store.Revisions(ctx, w.ID)
	for _, r := range revisions {
		if r.ID == w.RevisionID || w.RevisionID == 0 {
			w.draft = harness.Draft{Code: r.Code}
		}
	}
	return w, err
}

// existing is find for a harness that must have a source.
func (d *desk) existing(ctx context.Context, name string) (work, error) {
	w, err := d.find(ctx, name)
	if err == nil && w.draft.Source == "" {
		err = hint.Wrap(fmt.Errorf("there is no source for a harness named %s", name), "get_status lists the harnesses, and compile_harness drafts one")
	}
	return w, err
}

// rig returns the work's draft on the project's library.
func (d *desk) rig(ctx context.Context, w work) (harness.Rig, error) {
	return d.ws.Rig(ctx, w.Revise(w.draft.Code))
}

type draftInput struct {
	Harness  string         `json:"harness" jsonschema:"its name; one that is not in use makes a new harness"`
	Source   string         `json:"source,omitempty" jsonschema:"the whole file; default the last draft, or else the revision in use"`
	Edits    []edit         `json:"edits,omitempty" jsonschema:"changes to that source; they keep its input layout"`
	Example  string         `json:"example,omitempty" jsonschema:"or a plain program with a main, which uses the library on a literal, a file or standard input, and is widened into the source"`
	Language build.Language `json:"language,omitempty" jsonschema:"default the library's"`
	Flags    []string       `json:"flags,omitempty" jsonschema:"-D and -std options; default the library's"`
	Seeds    []input        `json:"seeds,omitempty" jsonschema:"added to the draft's earlier ones and the project's samples"`
	Restart  bool           `json:"restart,omitempty" jsonschema:"drop your last draft and its seeds first"`
}

// A harness must build anywhere from its file and these flags.
var portableFlag = regexp.MustCompile(`^-([DU]\w|std=)[^\n]*$`)

// redraft applies the input to a harness, and keeps the result as its draft whether it builds or not.
func (d *desk) redraft(ctx context.Context, in draftInput) (work, error) {
	if in.Restart {
		if err := d.ws.Box.RemoveFile(d.draftFile(in.Harness)); err != nil {
			return work{}, err
		}
	}
	w, err := d.find(ctx, in.Harness)
	if err != nil {
		return w, err
	}
	index, err := d.ws.Index(ctx)
	switch bad := slices.IndexFunc(in.Flags, func(flag string) bool { return !portableFlag.MatchString(flag) }); {
	case err != nil:
		return w, err
	case w.Origin == harness.Adopted:
		return w, hint.Wrap(fmt.Errorf("%s is the project's own harness", w.Name), "write yours under a new name")
	case bad >= 0:
		return w, fmt.Errorf("the flag %q is not a -D, -U or -std option", in.Flags[bad])
	case in.Source+in.Example == "" && w.draft.Source == "":
		return w, fmt.Errorf("%s has no draft or revision yet, so it needs a source or an example", w.Name)
	}
	draft := &w.draft
	language := cmp.Or(in.Language, draft.Language, index.Language)
	if in.Flags != nil {
		draft.Flags = in.Flags
	} else if language != draft.Language {
		draft.Flags = portableFlags(index.Flags, language == index.Language)
	}
	draft.Author, draft.Language, w.drafted = d.Author, language, true
	if w.draft, err = d.rewrite(ctx, w, rivalInput{in.Source, in.Edits, in.Example, in.Seeds}); err != nil {
		return w, err
	}
	return w, d.keep(w)
}

// rewrite returns the work's draft with another source, edits or an example, and with more seeds.
func (d *desk) rewrite(ctx context.Context, w work, in rivalInput) (draft harness.Draft, err error) {
	if draft = w.draft; in.Example != "" && (in.Source != "" || len(in.Edits) > 0) {
		return draft, errors.New("an example comes whole, without a source or edits")
	}
	if draft.Seeds = slices.Clone(draft.Seeds); in.Source+in.Example != "" {
		for i, seed := range draft.Seeds {
			draft.Seeds[i] = layout.Layout{}.Convert(seed, draft.Layout)
		}
		draft.Source, draft.Layout, draft.Terms = in.Source+in.Example, layout.Layout{}, harness.Terms{}
	}
	for _, e := range in.Edits {
		var line int
		if draft.Source, line, err = e.apply(draft.Source); err != nil {
			return draft, err
		}
		draft.Layout = e.shift(draft.Layout, line)
	}
	if len(draft.Source) > maxHarness {
		return draft, fmt.Errorf("the source has %d bytes, and the limit is %d", len(draft.Source), maxHarness)
	}
	seeds, err := d.load(ctx, in.Seeds, draft.Layout)
	if draft.Seeds = append(draft.Seeds, seeds...); in.Example == "" || err != nil {
		return draft, err
	}
	return d.widen(ctx, w.Name, draft)
}

func portableFlags(flags []string, sameLanguage bool) []string {
	return slices.DeleteFunc(slices.Clone(flags), func(flag string) bool { return !sameLanguage && strings.HasPrefix(flag, "-std=") })
}

func (d *desk) keep(w work) error {
	text, err := json.Marshal(w.draft)
	if err == nil && len(text) > maxDraft {
		err = errors.New("the draft has too many seeds")
	}
	if err != nil {
		return err
	}
	return d.ws.Box.WriteFile(d.draftFile(w.Name), text)
}

var errNotAdmitted = errors.New("not admitted")

// examine puts a draft through admission and says what it reaches. The inputs that it returns
// are all worth trying; close them when done.
func (d *desk) examine(ctx context.Context, w work) (*harness.Candidate, error) {
	draft := w.draft
	if w.RevisionID == 0 { // otherwise its corpus has what the samples gave
		samples, err := d.ws.Samples(ctx)
		if err != nil {
			return nil, err
		}
		draft.Seeds = slices.Clone(draft.Seeds)
		for _, sample := range samples {
			draft.Seeds = append(draft.Seeds, draft.Layout.Seed(sample))
		}
	}
	candidate, err := roster.Of(d.ws).Examine(ctx, w.Harness, draft)
	if err != nil {
		return nil, err
	}
	if r := candidate.Rejection; r == nil {
		d.say("It passes admission.")
		err = errors.Join(d.sayNews(ctx, candidate.Coverage), d.saySuspects(ctx, w, candidate))
	} else if err = fmt.Errorf("%w: %s", errNotAdmitted, r.Reason); r.Compile != nil {
		d.say("%s", r.Compile.Log)
	} else if r.Crash != "" {
		err = errors.Join(err, d.sayReplay(ctx, w, append(w.draft.Seeds, w.draft.Layout.Seed([]byte("a")))[0], true))
	}
	if err != nil {
		return nil, errors.Join(err, candidate.Close())
	}
	return candidate, nil
}

// saySuspects shows the seeds, samples and inherited inputs that a candidate does not keep.
func (d *desk) saySuspects(ctx context.Context, w work, candidate *harness.Candidate) error {
	failing, err := corpus.Load(d.ws.Box, candidate.Suspects)
	if len(failing)+candidate.Slow == 0 || err != nil {
		return err
	}
	return d.sayFailing(ctx, w, slices.Concat(w.draft.Seeds, failing))
}

type harnessInput struct {
	Harness string `json:"harness" jsonschema:"its name"`
	From    int    `json:"from,omitempty" jsonschema:"the first line of its source; default 1"`
}

func (d *desk) readHarness(ctx context.Context, in harnessInput) error {
	w, err := d.existing(ctx, in.Harness)
	if err != nil {
		return err
	}
	if in.From <= 1 {
		if err := d.sayHistory(ctx, w); err != nil {
			return err
		}
	}
	return d.sayLines(w.draft.Source, in.From, 2*defaultLines, cover.File{})
}

func (d *desk) sayHistory(ctx context.Context, w work) error {
	which, l := "revision", w.draft.Layout
	if w.drafted {
		which = "draft"
	}
	d.say("%s (%s), %s by %s, in %s with flags %s. %s", w.Name, cmp.Or(w.State, "new"), which, w.draft.Author, w.draft.Language, w.draft.Flags, w.Reason)
	d.say("Its corpus of %d inputs reaches %s.", w.CorpusSize, describeTotals(w.Coverage))
	if l.Slots == 0 && l.Options > 0 {
		d.say("An input is the payload, then %d bytes of options.", l.Options)
	} else if l.Slots > 0 {
		d.say("An input is the payload, then a trailer: %d bytes of options, and %d slots of %d bytes. A slot's first byte, modulo %d, picks a call.",
			l.Options, l.Slots, l.SlotSize, l.Modulus)
	}
	actions, err := d.ws.Store.Actions(ctx)
	var tried []string
	for _, action := range slices.Backward(actions) {
		if action.Harness == w.Name && action.Kind != store.Note {
			tried = append(tried, "  "+describeAction(action))
		}
	}
	d.say("Tried so far, latest first:")
	d.sayFirst(8, tried)
	return err
}
