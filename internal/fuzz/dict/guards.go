package dict

// Place is a line of the [Source] with that name, counted from 1.
type Place struct {
	File string
	Line int
}

const (
	// A guard stands a little above the code that it keeps out, or runs on below its first line.
	linesAbove, linesBelow = 4, 2
	// A token counts half as much this many places down the caller's list.
	halfPriority = 16
)

// Guards returns the tokens that the conditions at and beside uncovered lines ask for, best
// first: long ones before single bytes, and else in the order of the places. The sources
// should include the headers, where the constants are defined. Unknown places are passed over.
func Guards(sources []Source, uncovered []Place) []Token {
	wanted := map[string]bool{}
	for _, place := range uncovered {
		wanted[place.File] = true
	}
	all := collect(sources)
	guards := map[Place][]sighting{}
	var c code
	for _, source := range sources {
		if !wanted[source.Name] {
			continue
		}
		c = lex(c[:0], string(source.Text))
		for _, seen := range all.compared(c) {
			place := Place{source.Name, int(seen.line)}
			guards[place] = append(guards[place], seen)
		}
	}

	ranked := newRanking()
	for priority, place := range uncovered {
		for offset := -linesAbove; offset <= linesBelow; offset++ {
			remoteness := float64(1+max(offset, -offset)) * float64(halfPriority+priority)
			for _, seen := range guards[Place{place.File, place.Line + offset}] {
				ranked.add(seen.value, seen.worth/remoteness)
			}
		}
	}
	return ranked.best()
}
