package sandbox

import (
	"bytes"
	"fmt"
	"strings"
	"sync/atomic"
)

// capture keeps both ends of a command's output: the first error and the last word.
type capture struct {
	half       int
	head, tail []byte
	total      atomic.Int64
	onLine     func(string)
	line       []byte
}

func newCapture(limit int) *capture { return &capture{half: limit / 2} }

func (c *capture) Write(p []byte) (int, error) {
	c.total.Add(int64(len(p)))
	if c.onLine != nil {
		c.tell(p)
	}
	room := min(len(p), c.half-len(c.head))
	c.head = append(c.head, p[:room]...)
	c.tail = append(c.tail, p[room:]...)
	if len(c.tail) > 2*c.half {
		c.tail = append(c.tail[:0], c.tail[len(c.tail)-c.half:]...)
	}
	return len(p), nil
}

func (c *capture) tell(p []byte) {
	const maxLine = 4 << 10
	for part := range bytes.Lines(p) {
		text, whole := bytes.CutSuffix(part, []byte("\n"))
		if c.line = append(c.line, text[:min(len(text), maxLine-len(c.line))]...); whole {
			c.onLine(string(c.line))
			c.line = c.line[:0]
		}
	}
}

func (c *capture) String() string {
	tail := c.tail[max(0, len(c.tail)-c.half):]
	gap := ""
	if cut := c.total.Load() - int64(len(c.head)+len(tail)); cut > 0 {
		gap = fmt.Sprintf("\n[%d bytes cut]\n", cut)
	}
	return strings.ToValidUTF8(string(c.head)+gap+string(tail), "\uFFFD")
}
