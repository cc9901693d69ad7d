// Package turn lets goroutines take turns at things that have a name.
package turn

import "sync"

// Taker hands out turns. Its zero value is ready, and must not be copied.
type Taker struct {
	mutex sync.Mutex
	named map[string]*sync.Mutex
}

// Take waits until no other goroutine has the turn of this name, and returns the way to end it.
func (t *Taker) Take(name string) (end func()) {
	t.mutex.Lock()
	if t.named == nil {
		t.named = map[string]*sync.Mutex{}
	}
	if t.named[name] == nil {
		t.named[name] = new(sync.Mutex)
	}
	turn := t.named[name]
	t.mutex.Unlock()
	turn.Lock()
	return turn.Unlock
}
