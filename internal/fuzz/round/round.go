// Package round says what a round is, and runs one: afl-fuzz on a harness, with the aids that
// suit it. A job is plain data and safe to repeat, and what it found can be read after a kill.
package round

import (
	"slices"
	"strings"
	"time"

	"harrow/internal/fuzz/cover"
)

// Kind is the purpose of a run of afl-fuzz.
type Kind string

// The kinds of round.
const (
	Fuzz     Kind = "fuzz"     // a step on the harness's ladder of rounds
	Parallel Kind = "parallel" // a spare core joining one
	Compare  Kind = "cmplog"
	Trial    Kind = "trial" // a revision proving itself
	// Unsanitized is ordinary fuzzing on CmpLog's binary, for a harness that the sanitizers slow down badly.
	Unsanitized Kind = "unsanitized"
)

// Leads reports whether such a round moves its harness on, so that the planner has something to learn from it.
func (k Kind) Leads() bool { return k == Fuzz || k == Unsanitized }

// OnCmpLog reports whether it runs the CmpLog variant.
func (k Kind) OnCmpLog() bool { return k == Compare || k == Unsanitized }

// State is how far a round got.
type State string

// The states of a round.
const (
	Fuzzing   State = "fuzzing"
	Measuring State = "measuring" // its finds are stored
	Done      State = "done"
)

// Round is the record of one run of afl-fuzz.
type Round struct {
	ID, CampaignID, HarnessID, RevisionID int
	Number                                int // among its harness's
	Kind                                  Kind
	State                                 State
	StartedAt                             time.Time
	Planned, Seconds                      float64 // of one core
	Note                                  string
	Queued                                bool   // for a queue's workers
	Worker                                string // who ran it; empty for this machine

	Execs                     int64
	NewInputs, Crashes, Hangs int
	Credits                   map[string]int // new inputs, by the mutation that made them

	Measurement
}

// Out reports whether the round lies in a queue, where it outlives the process that handed it out.
func (r Round) Out() bool { return r.Queued && r.State == Fuzzing }

// Measurement is where a harness and the project stand, and what changed since the last one.
type Measurement struct {
	Coverage, ProjectCoverage cover.Totals
	CorpusSize                int
	LineGain                  float64 // points of the harness's line coverage
	ProjectGain               int     // branches new to the project
}

// Remark adds to the round's note.
func (r *Round) Remark(texts ...string) {
	r.Note = strings.Join(slices.DeleteFunc(append([]string{r.Note}, texts...), func(text string) bool { return text == "" }), "; ")
}

// Duration converts a number of seconds.
func Duration(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }
