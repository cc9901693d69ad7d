package afl

import (
	"context"
	"errors"
	"slices"
	"time"

	"harrow/internal/base/sandbox"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/driver"
)

// Minimize shrinks a crashing input with afl-tmin, for at most budget. The result crashes,
// but perhaps through another bug: the caller must compare signatures. If afl-tmin gets
// nowhere the input comes back as it was.
func (r Runner) Minimize(ctx context.Context, p driver.Program, input []byte, budget time.Duration) (smaller []byte, err error) {
	dir, err := r.Box.Scratch("tmin")
	if err != nil {
		return nil, err
	}
	defer r.Box.Discard(dir, &err)
	if err := r.Box.WriteFile(dir.File("in"), input); err != nil {
		return nil, err
	}
	_, err = r.Box.Run(ctx, sandbox.Command{
		Args:     slices.Concat([]string{r.Tools.AFLTmin, "-i", "in", "-o", "out"}, timeoutArgs(p), []string{"--", r.Box.FilePath(p.Binary)}),
		Env:      slices.Concat(toolEnv, p.FuzzEnv()),
		WorkDir:  r.Box.Path(dir),
		Read:     []sandbox.Dir{p.Binary.Dir},
		Write:    []sandbox.Dir{dir},
		Limits:   limits(p, budget),
		Graceful: true, // on SIGINT it writes what it has
	})
	smaller, ok, readErr := corpus.Read(r.Box, dir.File("out"))
	if !ok {
		smaller = input
	}
	return smaller, errors.Join(err, readErr)
}
