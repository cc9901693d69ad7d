package oracle

import (
	"bytes"
	"context"
	"math/rand/v2"
	"slices"
	"unicode"

	"harrow/internal/crash/replay"
	"harrow/internal/fuzz/driver"
	"harrow/internal/fuzz/harness"
	"harrow/internal/usage/contract"
	"harrow/internal/usage/roundtrip"
)

const (
	longestPayload = 16 << 10
	// leastHeld is how many telling round trips show that one function undoes another.
	leastHeld = 5
	// audition is how many of the corpus's payloads say whether a parser and a printer are worth all of them.
	audition = 60
	// mostBroken bounds the leads of one pair.
	mostBroken = 16
)

// record is how a pair did on some payloads.
type record struct {
	roundtrip.Pair
	place    int // among the probe's
	payloads [][]byte
	verdicts []roundtrip.Verdict // of as many as there was time for
	crashes  [][]byte
}

func (r record) count(verdicts ...roundtrip.Verdict) (n int) {
	for _, v := range r.verdicts {
		if slices.Contains(verdicts, v) {
			n++
		}
	}
	return n
}

// share is the part of the decided round trips that held.
func (r record) share() float64 {
	held := r.count(roundtrip.Held, roundtrip.Trivial)
	return float64(held) / float64(max(1, held+r.count(roundtrip.Broken, roundtrip.Lossy)+len(r.crashes)))
}

// undoes reports whether the runs show a pair that is meant to lose nothing.
func (r record) undoes() bool {
	const byChance = 4 // a bug, too, gives two inputs one encoding now and then
	least := 0.6
	if r.Reprints { // a getter, too, often reads back as it is
		least = 0.8
	}
	return byChance*r.count(roundtrip.Lossy) <= r.count(roundtrip.Broken) && r.count(roundtrip.Held) >= leastHeld && r.share() >= least
}

// roundTrips finds the pairs of functions of which one undoes the other, and the payloads on which it does not.
func (s *search) roundTrips(ctx context.Context) error {
	pairs := roundtrip.Pairs(s.Model)
	if len(pairs) == 0 {
		return nil
	}
	source, err := roundtrip.Probe(s.Model, pairs)
	if err != nil {
		return err
	}
	probe, ok, err := s.written(ctx, "round_trips", source)
	if !ok {
		return err
	}
	corpus := slices.DeleteFunc(payloads(s.Samples...), func(payload []byte) bool { return len(payload) > longestPayload })
	records := make([]record, len(pairs))
	for i, pair := range pairs {
		if records[i] = (record{Pair: pair, place: i, payloads: plainTexts()}); pair.Reprints {
			records[i].payloads = corpus[:min(len(corpus), audition)]
		}
	}
	if err := s.try(ctx, probe, records); err != nil {
		return err
	}
	// Many a pair leaves plain text as it is, so only one that fails on most is out.
	records = slices.DeleteFunc(records, func(r record) bool {
		return r.count(roundtrip.Lossy) > 0 || r.count(roundtrip.Broken)+len(r.crashes) > r.count(roundtrip.Held, roundtrip.Trivial) ||
			!r.Reprints && r.count(roundtrip.Undecided) == len(r.verdicts)
	})
	records = fewReaders(records)
	for i, r := range records {
		if records[i].payloads = slices.Concat(corpus, r.punctuated()); !r.Reprints {
			records[i].payloads = slices.Concat(singleBytes(), corpus, edgeCases())
		}
	}
	if err := s.try(ctx, probe, records); err != nil {
		return err
	}
	for i := range records {
		records[i].keepToItsDomain()
	}
	var blamed []*contract.Function
	for _, r := range records {
		// A function with a better partner was never meant for this one.
		outdone := slices.ContainsFunc(records, func(other record) bool {
			rivals := other.Reader == r.Reader && !r.Reprints || other.Writer == r.Writer
			return rivals && other.count(roundtrip.Held) >= leastHeld && other.share() > r.share()
		})
		if !r.undoes() || r.share() == 1 || outdone || len(r.verdicts) < len(r.payloads) && !r.Reprints ||
			slices.Contains(blamed, r.Writer) || slices.Contains(blamed, r.Reader) {
			continue
		}
		blamed = append(blamed, r.Writer, r.Reader)
		if err := s.blame(ctx, r); err != nil {
			return err
		}
	}
	return nil
}

// fewReaders keeps two parsers for each printer: a library's others as a rule share their code.
func fewReaders(records []record) []record {
	readers := map[*contract.Function]int{}
	return slices.DeleteFunc(records, func(r record) bool {
		readers[r.Writer]++
		return r.Reprints && readers[r.Writer] > 2
	})
}

// written builds a harness of the oracle's own.
func (s *search) written(ctx context.Context, name, source string) (replay.Subject, bool, error) {
	rig := s.Samples[0].Rig
	if !s.built { // it takes as long as any other
		if affords, err := s.affords(ctx, rig); !affords {
			s.late = append(s.late, "its own harness")
			return replay.Subject{}, false, err
		}
	}
	rig.Revision = harness.Revision{Harness: name, Code: harness.Code{
		Author: s.Author, Source: source, Language: s.Model.Language, Flags: s.Model.Flags, Terms: harness.Terms{Terms: driver.Terms{Leaks: true}},
	}}
	return s.build(ctx, rig)
}

// try runs each record's pair on its payloads, all in one process.
func (s *search) try(ctx context.Context, probe replay.Subject, records []record) error {
	var inputs [][]byte
	for _, r := range records {
		for _, payload := range r.payloads {
			inputs = append(inputs, append([]byte{byte(r.place)}, payload...))
		}
	}
	outcomes, err := probe.Notes(ctx, inputs, s.left(1))
	s.ran, s.all = s.ran+len(outcomes), s.all+len(inputs)
	for i := range records {
		own := min(len(outcomes), len(records[i].payloads))
		records[i].read(outcomes[:own])
		outcomes = outcomes[own:]
	}
	return err
}

func (r *record) read(outcomes []driver.Outcome) {
	r.verdicts, r.crashes = make([]roundtrip.Verdict, len(outcomes)), nil
	prints := map[driver.Note]bool{}
	for n, outcome := range outcomes {
		if outcome.Failed() && !outcome.TimedOut() {
			r.crashes = append(r.crashes, r.payloads[n])
		} else if len(outcome.Notes) == 2 {
			verdict, digest := roundtrip.Verdict(outcome.Notes[0]), outcome.Notes[1]
			if verdict == roundtrip.Held && r.Reprints && prints[digest] { // a function that prints all alike proves nothing
				verdict = roundtrip.Trivial
			}
			r.verdicts[n], prints[digest] = verdict, true
		}
	}
}

// keepToItsDomain sets bytes beyond ASCII aside if the pair takes UTF-8 and none of them alone: it is for text.
func (r *record) keepToItsDomain() {
	if r.Reprints || len(r.verdicts) < len(r.payloads) {
		return
	}
	holds := func(v roundtrip.Verdict) bool { return v == roundtrip.Held || v == roundtrip.Trivial }
	if r.ASCII = holds(r.verdicts[len(r.verdicts)-1]) && !slices.ContainsFunc(r.verdicts[128:256], holds); r.ASCII {
		for i, payload := range r.payloads {
			if slices.ContainsFunc(payload, func(b byte) bool { return b > 127 }) {
				r.verdicts[i] = roundtrip.Undecided
			}
		}
	}
}

// blame makes leads of the payloads that fail on the pair's own harness.
func (s *search) blame(ctx context.Context, r record) error {
	source, err := roundtrip.Harness(s.Model, r.Pair)
	if err != nil {
		return err
	}
	subject, ok, err := s.written(ctx, r.Name(), source)
	if !ok {
		return err
	}
	var inputs [][]byte
	for i, verdict := range r.verdicts {
		if verdict == roundtrip.Broken && len(inputs) < mostBroken {
			inputs = append(inputs, r.payloads[i])
		}
	}
	inputs = append(inputs, r.crashes[:min(len(r.crashes), mostBroken)]...)
	outcomes, err := subject.Screen(ctx, inputs, false, 0)
	for i, outcome := range outcomes {
		if outcome.Failed() {
			s.Leads = append(s.Leads, Lead{Subject: subject, Input: inputs[i], Outcome: outcome})
		}
	}
	return err
}

// plainTexts are what any encoder should take, in each length that padding may depend on.
func plainTexts() (texts [][]byte) {
	const text = "Plain text 42, as any encoder should take it."
	for size := 1; size <= 12; size++ {
		texts = append(texts, []byte(text[size:2*size]))
	}
	return append(texts, []byte(text))
}

// punctuated puts each mark, bare and after a backslash, before the last letter of a few payloads that have held.
// A corpus keeps one escape for all that its parser treats alike, and a printer may not.
func (r record) punctuated() (payloads [][]byte) {
	const few, short = 2, 200
	taken := 0
	for i, verdict := range r.verdicts {
		text := r.payloads[i]
		at := bytes.LastIndexFunc(text, func(c rune) bool { return c < unicode.MaxASCII && unicode.IsLetter(c) })
		if verdict != roundtrip.Held || at < 0 || len(text) > short || taken == few {
			continue
		}
		taken++
		for mark := byte('!'); mark <= '~'; mark++ {
			if !unicode.IsLetter(rune(mark)) && !unicode.IsDigit(rune(mark)) {
				payloads = append(payloads, slices.Concat(text[:at], []byte{mark}, text[at:]), slices.Concat(text[:at], []byte{'\\', mark}, text[at:]))
			}
		}
	}
	return payloads
}

func singleBytes() (payloads [][]byte) {
	for b := range 256 {
		payloads = append(payloads, []byte{byte(b)})
	}
	return payloads
}

// edgeCases are what a corpus lacks, since it adds no coverage: what normalizers change, what looks
// like an escape, and runs and sizes at which counters overflow. The last is UTF-8.
func edgeCases() [][]byte {
	payloads := plainTexts()
	for _, text := range []string{" a", "a ", "a  b", "a\r\nb", "a\n", "a//b", "a/./b", "a/../b", "007", "a\x00", "\x00a", "e\u0301"} {
		payloads = append(payloads, []byte(text))
	}
	for b := byte('!'); b <= '~'; b++ {
		if !unicode.IsLetter(rune(b)) {
			payloads = append(payloads, []byte{b, '4', '1'}, []byte{'a', b, b, 'n'})
		}
	}
	noise := rand.NewChaCha8([32]byte{})
	for _, size := range []int{2, 3, 4, 5, 15, 16, 17, 63, 64, 65, 127, 128, 129, 130, 254, 255, 256, 257, 258, 300, 1024, 4097} {
		scrambled := make([]byte, size)
		_, _ = noise.Read(scrambled) // it never fails
		payloads = append(payloads, bytes.Repeat([]byte("a"), size), make([]byte, size), scrambled, bytes.Repeat([]byte("abc"), size)[:size])
	}
	return append(payloads, []byte("é€"))
}
