package built

import (
	"cmp"
	"fmt"
	"time"
)

// Limits are what one input may cost. The zero value stands for the defaults.
type Limits struct {
	Time     time.Duration `yaml:"time" json:"time,omitempty"`
	MemoryMB int           `yaml:"memory_mb" json:"memory_mb,omitempty"`
}

const (
	defaultTime, leastTime, mostTime       = 5 * time.Second, time.Second, time.Minute
	defaultMemory, leastMemory, mostMemory = 2048, 64, 65536
)

// Check fails for limits that cannot be kept.
func (l Limits) Check() error {
	if t := l.Hang(); t < leastTime || t > mostTime {
		return fmt.Errorf("limits.time is %s, but must lie between %s and %s", t, leastTime, mostTime)
	}
	if mb := l.HeapMB(); mb < leastMemory || mb > mostMemory {
		return fmt.Errorf("limits.memory_mb is %d, but must lie between %d and %d", mb, leastMemory, mostMemory)
	}
	return nil
}

// Hang is the CPU time after which an input counts as hanging.
func (l Limits) Hang() time.Duration { return cmp.Or(l.Time, defaultTime) }

// Mended is the time within which an input that hung must end. A faster machine must not look like a fix.
func (l Limits) Mended() time.Duration { return l.Hang() / 5 }

// Slow is the time after which an input is not worth fuzzing from.
func (l Limits) Slow() time.Duration { return max(l.Hang(), defaultTime) / 20 }

// Dawdles reports whether a run takes so long that afl-fuzz might not keep its input.
func (l Limits) Dawdles(cpu time.Duration) bool { return cpu > l.Slow()/2 }

// HeapMB caps the live heap of one input, and any single allocation.
func (l Limits) HeapMB() int { return cmp.Or(l.MemoryMB, defaultMemory) }

// ProcessBytes leaves room for a full heap beside the sanitizers and the tool that runs it.
func (l Limits) ProcessBytes() int64 { return 3 * int64(max(l.HeapMB(), defaultMemory)) << 20 }
