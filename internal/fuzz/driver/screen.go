package driver

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"harrow/internal/base/sandbox"
	"harrow/internal/fuzz/corpus"
)

// Batch is many inputs to run quickly: without symbols, and with a new process only after a failure.
type Batch struct {
	Inputs   []sandbox.File
	Leaks    bool          // check for leaks; of many inputs that lose as many blocks, only the first few fail
	Features bool          // note the edges that each takes, in a binary that AFL++ has instrumented
	Notes    bool          // or else keep what an oracle's code notes
	Fail     []Site        // if set, where each input has an allocation fail
	Budget   time.Duration // stop early after this long; 0 for no limit
	Env      []string
	Write    []sandbox.Dir
}

// StartError is a harness that dies before it runs any input.
type StartError struct{ result sandbox.Result }

func (e *StartError) Error() string {
	return fmt.Sprintf("the harness ends with status %d before it runs an input: %s", e.result.ExitCode, e.result.Tail(8))
}

// maxLog is the most that the driver sends for one input.
const maxLog = 64 << 10

// maxFeatures is the most that it sends of those.
const maxFeatures = 1 << 17

// Screen runs the batch and returns an outcome per input, in order: fewer if the budget ran out.
// An input that takes the whole process down costs only itself.
func (r Runner) Screen(ctx context.Context, p Program, batch Batch) ([]Outcome, error) {
	limited := ctx
	if batch.Budget > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, batch.Budget)
		defer cancel()
	}
	var outcomes []Outcome
	for len(outcomes) < len(batch.Inputs) {
		more, result, err := r.screen(limited, p, batch, len(outcomes))
		outcomes = append(outcomes, more...)
		switch {
		case limited.Err() != nil:
			return outcomes, ctx.Err()
		case err != nil:
			return outcomes, err
		case len(outcomes) == len(batch.Inputs):
		case result.Breach.Limit == sandbox.TimeLimit && len(more) > 0: // a long batch, not a stuck one
		case result.Breach.Limit == "" && len(more) == 0 && len(outcomes) == 0:
			return nil, &StartError{result}
		default:
			outcomes = append(outcomes, stopped(result))
		}
	}
	return outcomes, nil
}

func (r Runner) screen(ctx context.Context, p Program, batch Batch, first int) ([]Outcome, sandbox.Result, error) {
	inputs := batch.Inputs[first:]
	var paths strings.Builder
	read := []sandbox.Dir{p.Binary.Dir}
	for i, input := range inputs {
		if batch.Fail != nil {
			fmt.Fprint(&paths, batch.Fail[first+i])
		}
		paths.WriteString(r.Box.FilePath(input) + "\n")
		if !slices.Contains(read, input.Dir) {
			read = append(read, input.Dir)
		}
	}
	verdicts, stdout := io.Pipe()
	decoded := make(chan []Outcome)
	go func() {
		outcomes := decodeOutcomes(verdicts, len(inputs))
		_, _ = io.Copy(io.Discard, verdicts) // a pipe that we close ourselves cannot fail
		for i := 0; batch.Notes && i < len(outcomes); i++ {
			for _, note := range outcomes[i].Features {
				outcomes[i].Notes = append(outcomes[i].Notes, Note(note))
			}
			outcomes[i].Features = nil
		}
		decoded <- outcomes
	}()
	result, err := r.run(ctx, p, sandbox.Command{
		Args: []string{r.Box.FilePath(p.Binary), "screen"},
		Env: slices.Concat(p.replayEnv("", batch.Leaks), batch.Env, []string{
			fmt.Sprint("HARROW_FEATURES=", bit(batch.Features)), fmt.Sprint("HARROW_NOTES=", bit(batch.Notes)), fmt.Sprint("HARROW_SITES=", bit(batch.Fail != nil)),
		}),
		Read:   read,
		Write:  batch.Write,
		Stdin:  strings.NewReader(paths.String()),
		Stdout: stdout,
		Limits: p.targetLimits(),
	})
	err = errors.Join(err, stdout.Close())
	return <-decoded, result, err
}

// decodeOutcomes reads the driver's records up to the first that is cut off or garbled.
func decodeOutcomes(from io.Reader, most int) []Outcome {
	reader := bufio.NewReader(from)
	var outcomes []Outcome
	for len(outcomes) < most {
		var status, microseconds, size, features int
		line, err := reader.ReadSlice('\n')
		if err != nil {
			break
		}
		_, err = fmt.Sscanf(string(line), "%d %d %d %d", &status, &microseconds, &size, &features)
		if err != nil || size < 0 || size > maxLog || features < 0 || features > maxFeatures {
			break
		}
		record := make([]byte, size+4*features)
		if _, err := io.ReadFull(reader, record); err != nil {
			break
		}
		outcome := Outcome{Status: status, Log: finalReport(string(record[:size])), CPU: time.Duration(microseconds) * time.Microsecond}
		if status == noticedStatus {
			outcome.Status, outcome.Noticed = 0, true
		}
		if features > 0 {
			outcome.Features = make([]corpus.Feature, features)
			for i := range features {
				outcome.Features[i] = corpus.Feature(binary.NativeEndian.Uint32(record[size+4*i:]))
			}
		}
		outcomes = append(outcomes, outcome)
	}
	return outcomes
}

var (
	faultKind    = regexp.MustCompile(`ERROR: \w+: (?:attempting )?([\w-]+)|(\S+): runtime error:`)
	frameAddress = regexp.MustCompile(`(?m)^\s*#(\d+) (0x[0-9a-f]+)`)
)

// bucketFrames reaches past the interceptors, and libc's abort and assert, into the caller.
const bucketFrames = 7

// Bucket is a cheap key under which failures of one binary are alike: the kind of fault and
// the addresses on top of the first stack. One bug may fill several buckets.
func (o Outcome) Bucket() string {
	match := faultKind.FindStringSubmatchIndex(o.Log)
	if match == nil {
		return fmt.Sprintf("status %d", o.Status)
	}
	kind := string(faultKind.ExpandString(nil, "$1$2", o.Log, match))
	var stack []string
	for i, frame := range frameAddress.FindAllStringSubmatch(o.Log[match[1]:], 100) {
		if i > 0 && frame[1] == "0" {
			break
		}
		stack = append(stack, frame[2])
	}
	switch kind {
	case "stack-overflow": // where the stack ran out is chance; the cycle is not
		stack = slices.Compact(slices.Sorted(slices.Values(stack[len(stack)/2:])))
	case "timeout": // the top is wherever the timer struck, so take the outer calls
		stack = stack[max(0, len(stack)-bucketFrames):]
	}
	return kind + " " + strings.Join(stack[:min(len(stack), bucketFrames)], " ")
}
