package sanitizer

import "slices"

// Run is consecutive frames of a stack, which repeat if they are a recursion.
type Run struct {
	Frames Stack
	Times  int
}

// Fold lists each turn of a recursion once. The runs, each repeated, give the stack back.
func (s Stack) Fold() (runs []Run) {
	const longestTurn = 16
	for len(s) > 0 {
		best := Run{s[:1], 1}
		for size := 1; size <= longestTurn && 2*size <= len(s); size++ {
			times := 1
			for (times+1)*size <= len(s) && slices.EqualFunc(s[:size], s[times*size:(times+1)*size], sameCall) {
				times++
			}
			if times > 1 && times*size > best.Times*len(best.Frames) {
				best = Run{s[:size], times}
			}
		}
		runs, s = append(runs, best), s[best.Times*len(best.Frames):]
	}
	return runs
}

func sameCall(a, b Frame) bool { return a.Function == b.Function && a.Position() == b.Position() }
