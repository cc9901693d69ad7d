package afl

import (
	"context"
	"errors"
	"path"
	"slices"
	"time"

	"harrow/internal/base/sandbox"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/driver"
)

// Redundant asks afl-cmin which inputs add nothing to the rest. With edgesOnly it ignores
// how often an edge is taken, and keeps far fewer. It changes nothing itself, so a failure
// costs no input. Inputs that crash or hang should be taken out first: they can make it fail.
func (r Runner) Redundant(ctx context.Context, p driver.Program, inputs corpus.Corpus, edgesOnly bool) (redundant []sandbox.File, err error) {
	all, err := inputs.Files()
	if err != nil {
		return nil, err
	}
	out, err := r.Box.Scratch("cmin")
	if err != nil {
		return nil, err
	}
	defer r.Box.Discard(out, &err)
	// A generous time-out: an input that a busy machine delays would count as redundant.
	args := []string{r.Tools.AFLCmin, "-i", r.Box.Path(inputs.Dir), "-o", "kept", "-t", "2000"}
	if edgesOnly {
		args = append(args, "-e")
	}
	result, err := r.Box.Run(ctx, sandbox.Command{
		Args:    append(args, "--", r.Box.FilePath(p.Binary)),
		Env:     slices.Concat(toolEnv, p.FuzzEnv()),
		WorkDir: r.Box.Path(out),
		Read:    []sandbox.Dir{p.Binary.Dir, inputs.Dir},
		Write:   []sandbox.Dir{out},
		Limits:  limits(time.Minute + time.Duration(len(all))*20*time.Millisecond),
	})
	if err != nil {
		return nil, err
	}
	result.Output = escapes.ReplaceAllString(result.Output, "")
	if err := result.Err("afl-cmin"); err != nil {
		return nil, &Failure{Reason: err.Error()}
	}
	entries, err := r.Box.Files(out, "kept")
	if err != nil {
		return nil, err
	}
	kept := map[string]bool{}
	for _, entry := range entries {
		kept[path.Base(entry.Name)] = true
	}
	redundant = slices.DeleteFunc(slices.Clone(all), func(f sandbox.File) bool { return kept[f.Name] })
	if len(redundant) == len(all) {
		return nil, &Failure{Reason: "afl-cmin kept no input"}
	}
	return redundant, nil
}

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
		Args:     slices.Concat([]string{r.Tools.AFLTmin, "-i", "in", "-o", "out"}, timeoutArgs(), []string{"--", r.Box.FilePath(p.Binary)}),
		Env:      slices.Concat(toolEnv, p.FuzzEnv()),
		WorkDir:  r.Box.Path(dir),
		Read:     []sandbox.Dir{p.Binary.Dir},
		Write:    []sandbox.Dir{dir},
		Limits:   limits(budget),
		Graceful: true, // on SIGINT it writes what it has
	})
	smaller, ok, readErr := corpus.Read(r.Box, dir.File("out"))
	if !ok {
		smaller = input
	}
	return smaller, errors.Join(err, readErr)
}
