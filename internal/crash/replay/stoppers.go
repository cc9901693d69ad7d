package replay

import (
	"context"
	"slices"
	"time"

	"harrow/internal/fuzz/driver"
	"harrow/internal/fuzz/harness"
)

// leakScreens bounds how often inputs are screened again, when leaks have used up the driver's checks.
const leakScreens = 16

// ScreenAll is Screen with leak checks, and runs again those inputs that the driver may have left
// unchecked. It also returns the indexes of those that remain so.
func (s Subject) ScreenAll(ctx context.Context, inputs [][]byte, budget time.Duration) (outcomes []driver.Outcome, unchecked []int, err error) {
	outcomes, err = s.Screen(ctx, inputs, true, budget)
	for i := range outcomes {
		unchecked = append(unchecked, i)
	}
	for screens := 1; err == nil; screens++ {
		leaks := 0
		unchecked = slices.DeleteFunc(unchecked, func(i int) bool {
			if outcomes[i].Leaked() {
				leaks++
			}
			return outcomes[i].Failed() || leaks < LeaksPerScreen
		})
		if len(unchecked) == 0 || screens == leakScreens {
			break
		}
		rest := make([][]byte, len(unchecked))
		for n, i := range unchecked {
			rest[n] = inputs[i]
		}
		var again []driver.Outcome
		again, err = s.Screen(ctx, rest, true, budget)
		for n, outcome := range again {
			outcomes[unchecked[n]] = outcome
		}
		if len(again) < len(rest) {
			break
		}
	}
	return outcomes, unchecked, err
}

// Stoppers says of each input whether it fails or leaks on a rig, or could not be cleared of that.
func Stoppers(ctx context.Context, rig harness.Rig, inputs [][]byte) ([]bool, error) {
	subject, err := On(ctx, rig)
	if err != nil {
		return nil, err
	}
	outcomes, unchecked, err := subject.ScreenAll(ctx, inputs, 0)
	stops := make([]bool, len(inputs))
	for i, outcome := range outcomes {
		stops[i] = outcome.Failed() || slices.Contains(unchecked, i)
	}
	return stops, err
}
