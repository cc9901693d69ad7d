package synth

import (
	"cmp"
	"slices"
	"strings"

	"harrow/internal/base/ctext"
	"harrow/internal/usage/contract"
	"harrow/internal/usage/layout"
)

// A decoder turns away nearly all that a fuzzer makes up, and many projects ship no sample of
// what it reads. Their encoder makes one, with its checksums right.

// product returns the buffer into which a function writes something that another may parse.
func product(f *contract.Function) *contract.Param {
	if p := f.Param(contract.Output); p != nil && f.Emits && p.Type.IsBytes() {
		return p
	}
	return nil
}

func readsBack(f *contract.Function) bool {
	return f.Parses && !f.Emits && f.Param(contract.Bytes) != nil
}

// likeness is the share of two functions' words that they have in common.
func likeness(a, b *contract.Function) float64 {
	ours, theirs := strings.Split(ctext.Snake(a.Name), "_"), strings.Split(ctext.Snake(b.Name), "_")
	shared := slices.DeleteFunc(slices.Clone(ours), func(word string) bool { return !slices.Contains(theirs, word) })
	return float64(len(shared)) / float64(len(ours)+len(theirs))
}

// writesForRoot reports whether a function of another object makes what one of the root's reads.
func (p *plan) writesForRoot(f *contract.Function) bool {
	const alike = 0.3
	return product(f) != nil && !p.IsMachine(f.Object) && slices.ContainsFunc(p.with(contract.Use, p.root), func(g *contract.Function) bool {
		return readsBack(g) && likeness(f, g) >= alike
	})
}

// roundTrips has what each writer makes read by the readers that are named most like it, and then
// makes each call that takes the result.
func (s *seeder) roundTrips() {
	const readersPerWriter, perUser, perReader = 2, 12, 200
	readers := s.callsOf(readsBack)
	for _, writer := range s.callsOf(func(f *contract.Function) bool { return product(f) != nil }) {
		f := s.Function(writer.Function)
		slices.SortStableFunc(readers, func(a, b layout.Call) int {
			return cmp.Compare(likeness(f, s.Function(b.Function)), likeness(f, s.Function(a.Function)))
		})
		for _, reader := range readers[:min(len(readers), readersPerWriter)] {
			g := s.Function(reader.Function)
			users := s.callsOf(func(h *contract.Function) bool { return slices.Contains(h.Takes(), g.Gives()) })
			used := max(len(users), min(perUser*len(users), perReader))
			for n := range seedsPerCall + used {
				trip := slices.Concat(s.providers(f), []layout.Call{writer}, s.providers(g), []layout.Call{reader})
				calls := trip
				if n < used {
					calls = append(calls, users[n%len(users)])
				}
				trailer := s.trailer(calls...)
				for slot := range min(len(trip), s.layout.Slots) {
					clear(trailer[s.layout.Options+slot*slotSize:][1:slotSize])
				}
				if len(trip) <= s.layout.Slots && n >= len(users) { // past the choice of its bytes, so that its result may be the one that is used
					s.scatter(trailer[s.layout.Options+(len(trip)-1)*slotSize:][3:slotSize])
				}
				s.add(s.payload(), trailer)
			}
		}
	}
}
