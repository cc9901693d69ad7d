package workspace

import "sync"

// cached is a value that is slow to decode or derive.
type cached[T any] struct {
	mutex sync.Mutex
	value *T
}

func (c *cached[T]) get(load func() (*T, error)) (*T, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.value == nil {
		value, err := load()
		if err != nil {
			return nil, err
		}
		c.value = value
	}
	return c.value, nil
}

func (c *cached[T]) set(value *T) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.value = value
}

func (c *cached[T]) forget() { c.set(nil) }
