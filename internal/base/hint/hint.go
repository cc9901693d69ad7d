// Package hint attaches the cure to an error. The error says what went wrong in one
// lower-case line; the hint says what to do about it. The command line prints both.
package hint

import (
	"errors"
	"fmt"
)

type hinted struct {
	error
	cure string
}

func (h hinted) Unwrap() error { return h.error }

// Wrap returns err with advice for the user.
func Wrap(err error, format string, args ...any) error {
	return hinted{err, fmt.Sprintf(format, args...)}
}

// Of returns the outermost advice attached to err, or "".
func Of(err error) string {
	if h, ok := errors.AsType[hinted](err); ok {
		return h.cure
	}
	return ""
}
