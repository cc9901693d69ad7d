package mcpserver

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"harrow/internal/base/hint"
	"harrow/internal/base/sandbox"
	"harrow/internal/crash/finding"
	"harrow/internal/flow/docket"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/library/built"
	"harrow/internal/state/workspace"
)

type fileEdit struct {
	File string `json:"file"`
	edit
}

type patchInput struct {
	findingInput
	Edits []fileEdit `json:"edits,omitempty" jsonschema:"the fix, as changes to the project's files as they are"`
	Diff  string     `json:"diff,omitempty" jsonschema:"or as a unified diff against its root"`
}

// passedPatch keeps the last patch that passed for a finding, so that a model need not send it twice.
func (d *desk) passedPatch(id finding.ID) sandbox.File {
	return d.dir.Join("patches", d.ws.BuildKey()).File(id.String())
}

// maxRefusals is how many patches a step of the agent may have refused. Each costs a build, and a turn.
const maxRefusals = 4

var errNoMoreTries = hint.Wrap(fmt.Errorf("%d patches have been refused, and this step checks no more", maxRefusals),
	"call submit_analysis, and say in it what a fix must do")

func (d *desk) tryPatch(ctx context.Context, in patchInput) error {
	id, err := d.findingID(ctx, in.findingInput)
	if err != nil {
		return err
	}
	diff, err := d.diffOf(in.Edits)
	if err != nil {
		return err
	}
	if (diff == "") == (in.Diff == "") {
		return errors.New("give either edits that change something, or a diff")
	}
	if d.step != nil && d.step.refusals >= maxRefusals {
		return errNoMoreTries
	}
	diff = cmp.Or(diff, in.Diff)
	result, err := docket.Of(d.ws).CheckPatch(ctx, id, diff)
	if err != nil {
		return err
	}
	for _, check := range result.Checks {
		if d.say("%s: %s. %s", check.Name, check.Outcome, check.Detail); check.Outcome == finding.Failed {
			return d.refuse(check.Witness)
		}
	}
	if len(result.AlsoMends) > 0 {
		d.say("It also stops %s.", result.AlsoMends)
	}
	d.say("The patch passes, and will go with your analysis of %s.", id)
	return d.ws.Box.WriteFile(d.passedPatch(id), []byte(diff))
}

// refuse shows the input that a patch did not withstand, if it was one, and leaves it where other tools find it.
func (d *desk) refuse(w finding.Witness) error {
	if w.Log != "" {
		file := d.shellDir().File("refused-" + corpus.Name(w.Payload)[:8])
		if err := d.ws.Box.WriteFile(file, w.Payload); err != nil {
			return err
		}
		d.say("\nThe payload has %d bytes, and begins %.64x. Other tools take it, for the harness %s, as {\"files\": %q, \"trailer\": \"%x\"}.",
			len(w.Payload), w.Payload, w.Harness, file.Name, bytes.TrimRight(w.Trailer, "\x00"))
		d.say("With the patch, whose line numbers these are:\n%s", briefLog(w.Log))
	}
	refusal := errors.New("the patch is refused; the project's files are unchanged, so the next must be whole")
	if d.step == nil {
		return refusal
	}
	if d.step.refusals++; d.step.refusals == maxRefusals {
		return errNoMoreTries
	}
	return hint.Wrap(refusal, "tries left: %d", maxRefusals-d.step.refusals)
}

func (d *desk) diffOf(edits []fileEdit) (string, error) {
	before, after := map[string]string{}, map[string]string{}
	for _, e := range edits {
		name, err := inProject(e.File)
		if err != nil {
			return "", err
		}
		if _, read := before[name]; !read {
			text, err := d.ws.Box.ReadFile(workspace.SourceDir.File(name), built.MaxSourceFile)
			if err != nil {
				return "", fmt.Errorf("%s is not a file of the repository", name)
			}
			before[name], after[name] = string(text), string(text)
		}
		if after[name], _, err = e.apply(after[name]); err != nil {
			return "", fmt.Errorf("%s: %w", name, err)
		}
	}
	var diff strings.Builder
	for _, name := range slices.Sorted(maps.Keys(before)) {
		diff.WriteString(udiff.Unified("a/"+name, "b/"+name, before[name], after[name]))
	}
	return diff.String(), nil
}
