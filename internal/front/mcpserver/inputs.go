package mcpserver

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"harrow/internal/base/sandbox"
	"harrow/internal/flow/plan"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/dict"
	"harrow/internal/fuzz/driver"
	"harrow/internal/fuzz/harness"
	"harrow/internal/library/build"
	"harrow/internal/library/source"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
	"harrow/internal/usage/layout"
)

// input is a payload, or a set of them, in whichever form suits the model.
type input struct {
	Text      string `json:"text,omitempty" jsonschema:"the payload as text"`
	Hex       string `json:"hex,omitempty" jsonschema:"or in hexadecimal"`
	Files     string `json:"files,omitempty" jsonschema:"or a glob of files that run_shell wrote, or else of the project's"`
	Generator string `json:"generator,omitempty" jsonschema:"or a program that writes one file for each input into its working folder: a script that begins with #!, or source with a main, which is linked with the library"`
	Trailer   string `json:"trailer,omitempty" jsonschema:"for a harness with a trailer, its first bytes in hexadecimal; the rest are zero"`
}

const (
	maxInputs     = 1000
	maxInputBytes = 8 << 20
)

// load turns payloads into whole inputs of the layout.
func (d *desk) load(ctx context.Context, given []input, l layout.Layout) (inputs [][]byte, err error) {
	size := 0
	for _, in := range given {
		trailer, err := fromHex(in.Trailer)
		if err != nil || len(trailer) > l.TrailerSize() {
			return nil, fmt.Errorf("the trailer must be hexadecimal, and this harness's has %d bytes", l.TrailerSize())
		}
		payloads, err := d.payloads(ctx, in)
		if err != nil {
			return nil, err
		}
		for _, payload := range payloads {
			whole := l.Seed(payload)
			copy(whole[len(payload):], trailer)
			inputs, size = append(inputs, whole), size+len(whole)
			if len(whole) > corpus.MaxInput || len(inputs) > maxInputs || size > maxInputBytes {
				return nil, errTooMuch
			}
		}
	}
	return inputs, nil
}

var errTooMuch = fmt.Errorf("the limits are %d inputs at a time, of %d bytes each and %d in all; small ones fuzz fastest",
	maxInputs, corpus.MaxInput, maxInputBytes)

func fromHex(text string) ([]byte, error) {
	return hex.DecodeString(strings.Join(strings.Fields(text), ""))
}

func (d *desk) payloads(ctx context.Context, in input) ([][]byte, error) {
	switch {
	case len(slices.DeleteFunc([]string{in.Text, in.Hex, in.Files, in.Generator}, func(s string) bool { return s == "" })) > 1:
		return nil, errors.New("an input has only one of text, hex, files and generator")
	case in.Generator != "":
		return d.generate(ctx, in.Generator)
	case in.Files == "":
		raw, err := fromHex(in.Hex)
		return [][]byte{append(raw, in.Text...)}, err
	}
	for _, dir := range []sandbox.Dir{d.shellDir(), workspace.SourceDir} {
		if payloads, err := d.readFiles(dir, in.Files); len(payloads) > 0 || err != nil {
			return payloads, err
		}
	}
	return nil, fmt.Errorf("%s matches no file in the shell's folder or the project; give it relative to either", in.Files)
}

func (d *desk) readFiles(dir sandbox.Dir, glob string) ([][]byte, error) {
	entries, err := source.Glob(d.ws.Box, dir, []string{glob})
	if err != nil {
		return nil, err
	}
	size := int64(0)
	for _, entry := range entries {
		if size += entry.Size; entry.Size > corpus.MaxInput || size > maxInputBytes || len(entries) > maxInputs {
			return nil, errTooMuch
		}
	}
	return corpus.Load(d.ws.Box, sandbox.FilesOf(entries))
}

// withFiles lends use the inputs as files.
func (d *desk) withFiles(inputs [][]byte, use func([]sandbox.File) error) (err error) {
	dir, err := d.ws.Box.Scratch("inputs")
	if err != nil {
		return err
	}
	defer d.ws.Box.Discard(dir, &err)
	files, err := corpus.Corpus{Box: d.ws.Box, Dir: dir}.AddAll(inputs)
	if err != nil || len(files) == 0 {
		return err
	}
	return use(files)
}

// sayReach writes what the inputs reach together.
func (d *desk) sayReach(ctx context.Context, w work, inputs [][]byte) error {
	rig, err := d.rig(ctx, w)
	if err != nil {
		return err
	}
	binary, err := rig.Binary(ctx, build.Coverage)
	if err != nil {
		return err
	}
	return d.withFiles(inputs, func(files []sandbox.File) error {
		measured, err := rig.Meter().Measure(ctx, binary, files)
		if err != nil {
			return err
		}
		return d.sayNews(ctx, measured)
	})
}

func (d *desk) program(ctx context.Context, w work) (driver.Program, error) {
	rig, err := d.rig(ctx, w)
	if err != nil {
		return driver.Program{}, err
	}
	return rig.Program(ctx)
}

func (d *desk) runner() driver.Runner { return driver.Runner{Box: d.ws.Box, Tools: d.ws.Tools} }

type replayInput struct {
	Harness string `json:"harness" jsonschema:"its name; a draft goes before the revision in use"`
	input
}

func (d *desk) replayInput(ctx context.Context, in replayInput) error {
	w, err := d.existing(ctx, in.Harness)
	if err != nil {
		return err
	}
	inputs, err := d.load(ctx, []input{in.input}, w.draft.Layout)
	if err != nil {
		return err
	}
	if len(inputs) == 1 {
		err = d.sayReplay(ctx, w, inputs[0], false)
	} else {
		err = d.sayFailing(ctx, w, inputs)
	}
	if err != nil {
		return err
	}
	return d.sayReach(ctx, w, inputs)
}

type inputsInput struct {
	Harness string   `json:"harness" jsonschema:"one that is in use"`
	Seeds   []input  `json:"seeds,omitempty"`
	Tokens  []string `json:"tokens,omitempty" jsonschema:"dictionary entries, in which \\xNN stands for a byte"`
	Gaps    []string `json:"gaps,omitempty" jsonschema:"those aimed at, each as file:line"`
	Why     string   `json:"why" jsonschema:"one sentence on what they should reach"`
}

func (d *desk) submitInputs(ctx context.Context, in inputsInput) error {
	h, current, err := d.inUse(ctx, in.Harness)
	if err != nil {
		return err
	}
	seeds := plan.Action{Kind: store.AddSeeds, Author: d.Author, Reason: in.Why}
	if seeds.Gaps, err = d.gapsAt(ctx, in.Gaps); err != nil {
		return err
	}
	tokens := plan.Action{Kind: store.AddTokens, Author: d.Author, Reason: in.Why, Gaps: seeds.Gaps}
	if tokens.Tokens, err = parseTokens(in.Tokens); err != nil {
		return err
	}
	if seeds.Seeds, err = d.load(ctx, in.Seeds, current.Layout); err != nil {
		return err
	}
	actions := slices.DeleteFunc([]plan.Action{seeds, tokens}, func(a plan.Action) bool { return len(a.Seeds)+len(a.Tokens) == 0 })
	if len(actions) == 0 {
		return errors.New("give seeds or tokens")
	}
	w := work{Harness: h, draft: harness.Draft{Code: current.Code}}
	if err := errors.Join(d.sayReach(ctx, w, seeds.Seeds), d.sayFailing(ctx, w, seeds.Seeds)); err != nil {
		return err
	}
	return d.act(ctx, h, actions...)
}

var escapedByte = regexp.MustCompile(`\\x[[:xdigit:]]{2}`)

func parseTokens(texts []string) (tokens []dict.Token, err error) {
	for _, text := range texts {
		token := escapedByte.ReplaceAllStringFunc(text, func(escape string) string {
			raw, _ := fromHex(escape[2:]) // the pattern has checked it
			return string(raw)
		})
		if token == "" || len(token) > dict.MaxLength {
			return nil, fmt.Errorf("the token %.40q must have 1 to %d bytes", text, dict.MaxLength)
		}
		tokens = append(tokens, dict.Token(token))
	}
	return tokens, nil
}
