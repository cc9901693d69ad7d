package triage

import (
	"bytes"
	"context"
	"slices"

	"harrow/internal/crash/sanitizer"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/harness"
	"harrow/internal/usage/layout"
)

const (
	ordinaryPayloads = 16
	corpusSample     = 400
)

// tryOrdinary puts other payloads in place of the specimen's, to learn whether its bytes matter.
func (s *specimen) tryOrdinary(ctx context.Context) error {
	l := s.Revision.Layout
	own, trailer := l.Split(s.input)
	payloads, err := s.ordinary(l)
	if err != nil {
		return err
	}
	most := ordinaryPayloads
	if s.fault.Class == sanitizer.Timeout || s.fault.Class == sanitizer.Leak { // these cost far more to try
		most /= 4
	}
	var inputs [][]byte
	for _, payload := range payloads {
		input := slices.Concat(payload, trailer)
		if len(inputs) < most && !bytes.Equal(payload, own) && !slices.ContainsFunc(inputs, func(other []byte) bool { return bytes.Equal(other, input) }) {
			inputs = append(inputs, input)
		}
	}
	s.trials.Ordinary = len(inputs)
	s.trials.OrdinaryFailures, err = s.count(ctx, inputs)
	return err
}

// ordinary lists payloads that the harness has run without failing. Most of a corpus is turned
// away before any chosen call runs, so those come first that the fuzzer kept for their calls.
func (s *specimen) ordinary(l layout.Layout) ([][]byte, error) {
	files, err := harness.Corpus(s.Library.Box, s.harness).Files()
	if err != nil {
		return nil, err
	}
	inputs, err := corpus.Load(s.Library.Box, files[:min(corpusSample, len(files))])
	if err != nil {
		return nil, err
	}
	if len(l.Steps(s.input)) > 0 {
		slices.SortStableFunc(inputs, func(a, b []byte) int { return len(l.Steps(b)) - len(l.Steps(a)) })
	}
	var payloads [][]byte
	for _, input := range inputs {
		payload, _ := l.Split(input)
		payloads = append(payloads, payload)
	}
	if len(payloads) == 0 { // a harness that fails on everything has no corpus
		for _, fill := range []byte{'a', '1', ' ', 1} {
			payloads = append(payloads, bytes.Repeat([]byte{fill}, 48))
		}
	}
	return payloads, nil
}
