package executor

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"harrow/internal/usage/prog"
)

// Outcome is how a Program ended.
type Outcome struct {
	Log string // its standard error, without symbols
	CPU time.Duration
	// Fatal says what ended it or leaked, in a form that is the same for the same fault in one
	// executor. It is empty if the Program ran to its end, and has one entry for each leak.
	Fatal []string
	// Undefined is the file:line of each undefined behaviour, which a Program goes on from.
	Undefined []string
	Trace     []prog.Event // nil if it was not asked for, or was too long to keep
}

// The faults that have no report.
const (
	Hang        = "hang"
	OutOfMemory = "out of memory"
)

const heapStatus = 78

// reply precedes the log and the trace.
type reply struct {
	Status, Finished, Microseconds uint64
	EntryStart, EntryEnd           uint64 // the code from which the interpreter enters the library
	Log, Overflowed, Trace         uint64
}

func readOutcome(from io.Reader, values []*prog.Value) (Outcome, error) {
	var r reply
	if err := binary.Read(from, binary.NativeEndian, &r); err != nil {
		return Outcome{}, err
	}
	// The library's code has had the chance to write to the reply.
	const mostBytes = 64 << 20
	if r.Log > mostBytes || r.Trace > mostBytes/8 {
		return Outcome{}, errors.New("its reply is too long")
	}
	body := make([]byte, r.Log+8*r.Trace)
	if _, err := io.ReadFull(from, body); err != nil {
		return Outcome{}, err
	}
	o := Outcome{Log: string(body[:r.Log]), CPU: time.Duration(r.Microseconds) * time.Microsecond}
	for _, match := range undefined.FindAllStringSubmatch(o.Log, -1) {
		o.Undefined = append(o.Undefined, match[1])
	}
	if r.Status != 0 || r.Finished == 0 {
		o.Fatal = r.faults(o.Log)
	}
	if r.Overflowed == 0 {
		o.Trace = events(body[r.Log:], values)
	}
	return o, nil
}

var (
	undefined = regexp.MustCompile(`(?m)^(.+:\d+):\d+: runtime error: `)
	report    = regexp.MustCompile(`ERROR: \w+Sanitizer: (?:attempting )?([\w-]+)`)
	frame     = regexp.MustCompile(`^ +#\d+ 0x([0-9a-f]+)`)
)

// faults names each stack of a leak report, or the first of any other, by its kind and its addresses.
func (r reply) faults(log string) (faults []string) {
	found := report.FindAllStringSubmatchIndex(log, -1)
	switch {
	case r.Status == heapStatus:
		return []string{OutOfMemory}
	case r.Status == 128+uint64(syscall.SIGPROF) || r.Status == 128+uint64(syscall.SIGALRM):
		return []string{Hang}
	case len(found) == 0:
		return []string{fmt.Sprint("exit status ", r.Status)}
	}
	last := found[len(found)-1]
	kind := log[last[2]:last[3]]
	if kind == "stack-overflow" { // its frames are arbitrary
		return []string{kind}
	}
	for paragraph := range strings.SplitSeq(log[last[1]:], "\n\n") {
		if stack := r.stack(paragraph); len(stack) > 0 && (len(faults) == 0 || r.Finished != 0) {
			faults = append(faults, kind+" at "+strings.Join(stack, " "))
		}
	}
	if len(faults) == 0 {
		return []string{kind}
	}
	return faults
}

// stack returns the top addresses in a text, down to the interpreter.
func (r reply) stack(text string) (addresses []string) {
	const deepest = 12
	for lines := bufio.NewScanner(strings.NewReader(text)); lines.Scan() && len(addresses) < deepest; {
		if match := frame.FindStringSubmatch(lines.Text()); match != nil {
			if address, err := strconv.ParseUint(match[1], 16, 64); err != nil || r.EntryStart <= address && address < r.EntryEnd {
				break
			}
			addresses = append(addresses, match[1])
		}
	}
	return addresses
}

// events decodes a trace. One that a stray write has damaged is no trace.
func events(trace []byte, values []*prog.Value) (all []prog.Event) {
	const header = 5
	for len(trace) > 0 {
		word := func(i uint64) uint64 { return binary.NativeEndian.Uint64(trace[8*i:]) }
		words := uint64(len(trace) / 8)
		if words < header || word(0) >= uint64(len(values)) || values[word(0)] == nil || word(3) > maxOperands || word(4) > 8*words {
			return nil
		}
		operands, size := word(3), word(4)
		end := header + operands + (size+7)/8
		if end > words {
			return nil
		}
		e := prog.Event{Value: values[word(0)], End: prog.End(word(1)), Result: int64(word(2)), Bytes: trace[8*(header+operands):][:size]}
		for i := range operands {
			e.Operands = append(e.Operands, int(word(header+i)))
		}
		if slices.ContainsFunc(e.Operands, func(origin int) bool { return origin >= len(all) }) {
			return nil
		}
		all, trace = append(all, e), trace[8*end:]
	}
	return all
}
