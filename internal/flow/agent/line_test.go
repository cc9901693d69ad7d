package agent

import (
	"testing"
	"time"
)

func TestASilentEndpointIsLeftWithinHalfAMinute(t *testing.T) {
	const stall = 50 * time.Second
	b := newBreaker(stall)
	waited := checkTime
	b.lose(checkTime)
	for !b.open() {
		silence := b.silence(stall)
		waited += silence
		b.lose(silence)
	}
	if waited > 30*time.Second {
		t.Errorf("the waits add up to %s", waited)
	}
	b.reset()
	if b.lose(stall); b.open() {
		t.Error("one stall after a reply ended the asking")
	}
}
