package parcel

import (
	"bytes"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"slices"
	"time"

	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/harness"
	"harrow/internal/fuzz/round"
)

// MaxResult is the size of the largest encoded result.
const MaxResult = 64 << 20

// Result is what a round found that its seeds did not have.
type Result struct {
	round.Result
	Basis string // the job's

	Execs                        int64
	Queued, Crashed, Hung        int // all that afl-fuzz kept
	Credits                      map[string]int
	Finds                        []harness.Find
	Counters                     []byte   // the coverage profile of Finds
	Unsifted                     [][]byte // finds that there was no time to run
	Crashes, Hangs, FailOnReplay [][]byte
}

// Encode returns the result with a checksum.
func (r Result) Encode() ([]byte, error) {
	var encoded bytes.Buffer
	err := gob.NewEncoder(&encoded).Encode(r)
	sum := sha256.Sum256(encoded.Bytes())
	return append(encoded.Bytes(), sum[:]...), err
}

// Decode reads the result of a round that was to take as long as planned, and refuses one that cannot be true.
func Decode(encoded []byte, planned time.Duration) (Result, error) {
	end := max(0, len(encoded)-sha256.Size)
	if sum := sha256.Sum256(encoded[:end]); !bytes.Equal(sum[:], encoded[end:]) {
		return Result{}, errors.New("it is damaged: its checksum is wrong")
	}
	var r Result
	if err := gob.NewDecoder(bytes.NewReader(encoded[:end])).Decode(&r); err != nil {
		return Result{}, fmt.Errorf("it is damaged: %w", err)
	}
	if r.Took < 0 || r.Execs < 0 || min(r.Queued, r.Crashed, r.Hung) < 0 {
		return Result{}, errors.New("it is damaged: a count is below zero")
	}
	if slices.ContainsFunc(slices.Concat(r.Inputs(), r.Crashes, r.Hangs, r.FailOnReplay), func(input []byte) bool { return len(input) > corpus.MaxInput }) {
		return Result{}, fmt.Errorf("it is too large: an input has more than %d bytes", corpus.MaxInput)
	}
	r.Took = min(r.Took, planned+time.Minute) // a worker that was suspended must not use up the campaign's time
	return r, nil
}

// Inputs returns all that may belong in the corpus.
func (r Result) Inputs() [][]byte {
	inputs := slices.Clone(r.Unsifted)
	for _, find := range r.Finds {
		inputs = append(inputs, find.Input)
	}
	return inputs
}
