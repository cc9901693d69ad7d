package triage

import (
	"context"

	"harrow/internal/crash/experiment"
	"harrow/internal/crash/judge"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/harness"
)

// corpusSample bounds the inputs from which experiments take their other payloads.
const corpusSample = 400

// examine records the facts by which the specimen is judged.
func (s *specimen) examine(ctx context.Context) (*judge.Facts, error) {
	c := experiment.Case{Input: s.input, Crash: s.fault.Crash}
	files, err := harness.Corpus(s.Library.Box, s.harness).Files()
	if err != nil {
		return nil, err
	}
	if c.Passing, err = corpus.Load(s.Library.Box, files[:min(corpusSample, len(files))]); err != nil {
		return nil, err
	}
	if c.Index, err = s.ws.Index(ctx); err != nil {
		return nil, err
	}
	if c.Model, err = s.ws.Model(ctx); err != nil {
		return nil, err
	}
	facts, err := experiment.Examine(ctx, s.Subject, c)
	return &facts, err
}
