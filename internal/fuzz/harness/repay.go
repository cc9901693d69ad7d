package harness

import (
	"context"
	"time"

	"harrow/internal/library/build"
)

// Repays reports whether the rig's campaign is long enough to be worth compiling the Fuzz or the CmpLog variant.
func (r Rig) Repays(ctx context.Context, variant build.Variant) (bool, error) {
	if r.FuzzTime == 0 || r.Library.Box.Exists(r.binary(variant)) {
		return true, nil
	}
	b, err := r.bulk(ctx)
	return err == nil && b.repays(variant, r.FuzzTime), err
}

// bulk is what the compiler's time is estimated from. A clock would have a busy machine decide otherwise.
type bulk struct {
	bytes int64 // of the Checked binary, which every campaign needs
	units int
}

const perUnit = 150 * time.Millisecond

// unoptimized is the time for a variant that is not optimized.
func (b bulk) unoptimized() time.Duration {
	return time.Duration(b.units)*perUnit + time.Duration(b.bytes>>20)*time.Second
}

// repays weighs that time against the gain: optimized code runs several times as fast, while
// CmpLog mostly gets a fifth of the time or less. What is quickly compiled is always had.
func (b bulk) repays(variant build.Variant, fuzzTime time.Duration) bool {
	megabytes, starts := time.Duration(b.bytes>>20), time.Duration(b.units)*perUnit
	if variant == build.CmpLog {
		return b.unoptimized() <= max(15*time.Second, fuzzTime*2/3)
	}
	if b.units == 0 { // the library lies in the harness, so each revision compiles it again, and the tracer too
		megabytes *= 4
	}
	return starts+megabytes*3*time.Second <= max(30*time.Second, fuzzTime*3/2)
}
