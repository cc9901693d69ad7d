package mcpserver

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"harrow/internal/base/sandbox"
	"harrow/internal/crash/replay"
	"harrow/internal/flow/report"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/driver"
)

// lot is inputs that end alike.
type lot struct {
	key, ending string
	inputs      [][]byte
}

// sayFailing writes which inputs fail or are too slow to keep, a line for each way, and the report of the first that fails.
func (d *desk) sayFailing(ctx context.Context, w work, inputs [][]byte) error {
	program, err := d.program(ctx, w)
	if err != nil {
		return err
	}
	return d.withFiles(inputs, func(files []sandbox.File) error {
		outcomes, err := d.runner().Screen(ctx, program, driver.Batch{Inputs: files, Leaks: true, Budget: longestProbe})
		if err != nil {
			return err
		}
		var lots []lot
		var failed, slow [][]byte
		for i, outcome := range outcomes {
			if !outcome.Failed() && !program.Limits.Dawdles(outcome.CPU) {
				continue
			}
			input, _, err := corpus.Read(d.ws.Box, files[i])
			switch {
			case err != nil:
				return err
			case outcome.Failed():
				crash := replay.Parse(outcome)
				failed, lots = append(failed, input), join(lots, lot{cmp.Or(crash.Check, outcome.Bucket()), strings.TrimSpace(crash.Title() + " " + crash.Check), [][]byte{input}})
			default:
				slow = append(slow, input)
			}
		}
		if len(slow) > 0 {
			d.say("%d of the %d inputs given are too slow to fuzz from, and are not kept, such as %s. Split such inputs up.", len(slow), len(files), opening(slow[0]))
		}
		if len(failed) == 0 {
			return nil
		}
		d.say("%d of the %d inputs given fail, and what only they reach is not counted. If the harness is at fault, mend it; "+
			"otherwise they become findings once they are handed in, alone or with the harness.", len(failed), len(files))
		var lines []string
		for _, l := range lots {
			lines = append(lines, fmt.Sprintf("  %s: %d, such as %s", l.ending, len(l.inputs), opening(l.inputs[0])))
		}
		if len(lots) > 1 {
			d.sayFirst(12, lines)
		}
		return d.sayReplay(ctx, w, failed[0], true)
	})
}

func join(lots []lot, one lot) []lot {
	at := slices.IndexFunc(lots, func(l lot) bool { return l.key == one.key })
	if at < 0 {
		return append(lots, one)
	}
	lots[at].inputs = append(lots[at].inputs, one.inputs...)
	return lots
}

// opening tells an input by its size and its first bytes.
func opening(input []byte) string {
	start := input[:min(len(input), 48)]
	if text := strings.TrimRight(string(start), "\x00"); utf8.ValidString(text) && !strings.Contains(text, "\x00") {
		return fmt.Sprintf("the %d bytes that begin %q", len(input), text)
	}
	return fmt.Sprintf("the %d bytes that begin %x", len(input), start)
}

// noise is what a sanitizer's log spends tokens on: addresses of code, and the frames below a harness.
var noise = regexp.MustCompile(`(?m) 0x[[:xdigit:]]+ in\b| \(BuildId: \w+\)|^ +#\d+ .*(/work/driver/|__libc_start| _start ).*\n`)

func briefLog(log string) string {
	const lines = 120
	return fmt.Sprintf("%.6000s", noise.ReplaceAllString(report.Head(lines, log), ""))
}

func (d *desk) sayReplay(ctx context.Context, w work, whole []byte, passKnown bool) error {
	program, err := d.program(ctx, w)
	if err != nil {
		return err
	}
	if !passKnown {
		program = driver.Program{Binary: program.Binary, Limits: program.Limits, Terms: program.Terms}
	}
	outcome, err := d.runner().Replay(ctx, program, whole)
	if err != nil {
		return err
	}
	ending := "runs clean."
	if outcome.Failed() {
		ending = fmt.Sprintf("fails with status %d:\n%s", outcome.Status, briefLog(outcome.Log))
	}
	d.say("The input of %s %s", opening(whole), ending)
	return nil
}
