package dashboard

import "sync"

// memo keeps the last value computed for each project, so that a page which updates every
// second does not take a core from the fuzzer.
type memo[Key comparable, Value any] struct {
	mutex   sync.Mutex
	entries map[string]memoEntry[Key, Value]
}

type memoEntry[Key comparable, Value any] struct {
	key   Key
	value Value
}

func (m *memo[Key, Value]) get(project string, key Key, compute func() (Value, error)) (Value, error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if entry, ok := m.entries[project]; ok && entry.key == key {
		return entry.value, nil
	}
	value, err := compute()
	if err == nil {
		if m.entries == nil {
			m.entries = map[string]memoEntry[Key, Value]{}
		}
		m.entries[project] = memoEntry[Key, Value]{key, value}
	}
	return value, err
}
