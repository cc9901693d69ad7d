// Package driver owns the main program that every harness is linked with, and runs inputs
// through the resulting binaries outside afl-fuzz.
package driver

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"harrow/internal/base/sandbox"
	"harrow/internal/base/toolchain"
	"harrow/internal/library/build"
	"harrow/internal/library/built"
)

//go:embed c
var sources embed.FS

const sourceDir sandbox.Dir = "work/driver"

// Install puts the driver's source into the workspace, and returns it ready for linking.
func Install(box *sandbox.Box) (build.Source, error) {
	parts, err := sources.ReadDir("c")
	for _, part := range parts {
		text, _ := sources.ReadFile("c/" + part.Name()) // it has just been listed
		err = errors.Join(err, install(box, sourceDir.File(part.Name()), text))
	}
	return build.Source{File: sourceDir.File("driver.c"), Plain: true, Flags: []string{"-fno-omit-frame-pointer"}}, err
}

// Program is a harness binary and the terms on which it runs.
type Program struct {
	Binary  sandbox.File  `json:"binary"`
	Known   []string      `json:"known,omitempty"`   // file:line of undefined behaviour that is passed, to reach what lies behind
	Timeout time.Duration `json:"timeout,omitempty"` // CPU time per input; by default that of a hang
	Limits  built.Limits  `json:"limits,omitzero"`
	// Lenient has UBSan's checks of pointers, in a binary that has them, end no run. See Outcome.Noticed.
	Lenient bool `json:"lenient,omitempty"`
	// Tolerant has none of UBSan's checks end a run, since an oracle is after something else.
	Tolerant bool       `json:"tolerant,omitempty"`
	Fail     Allocation `json:"fail,omitzero"`
	Earlier  History    `json:"earlier,omitzero"`
	Terms
}

// Terms are what a harness may ask for. All but the last are options of libFuzzer too.
type Terms struct {
	MaxLen     int  `json:"max_len,omitempty"`     // longer inputs are cut; 0 for no limit
	ASCII      bool `json:"ascii,omitempty"`       // it only gets printable characters and white space
	Leaks      bool `json:"leaks,omitempty"`       // it is known to leak, so leaks are not looked for
	ReturnNull bool `json:"return_null,omitempty"` // an allocation that is too large fails, and is no fault
	Alone      bool `json:"alone,omitempty"`       // each input gets a process of its own
}

// History is what a process runs before the input of a replay: Runs inputs, going round Inputs.
type History struct {
	Inputs [][]byte `json:"inputs,omitempty"`
	Runs   int      `json:"runs,omitempty"`
}

// Runner runs programs in a workspace.
type Runner struct {
	Box   *sandbox.Box
	Tools toolchain.Tools
}

func (p Program) timeout() time.Duration { return cmp.Or(p.Timeout, p.Limits.Hang()) }

// FuzzEnv returns the environment for running the program under AFL++'s tools, which
// replace all sanitizer options unless each of the three variables is set.
func (p Program) FuzzEnv() []string {
	return p.env("abort_on_error=1:symbolize=0:detect_leaks=0:malloc_context_size=0:print_legend=0:quarantine_size_mb=16:"+
		"handle_segv=0:handle_sigbus=0:handle_sigfpe=0:handle_sigill=0:handle_abort=0", "symbolize=0", "symbolize=0")
}

func (p Program) replayEnv(symbolizer string, leaks bool) []string {
	common := "symbolize=0"
	if symbolizer != "" {
		common = "symbolize=1:external_symbolizer_path=" + symbolizer
	}
	lsan := common
	if p.Tolerant { // printing a failed allocation's stack leaves stale pointers in the vector registers
		lsan += ":use_registers=0"
	}
	env := p.env(common+":exitcode=77:handle_abort=1:handle_sigill=1:handle_sigtrap=1:detect_stack_use_after_return=1:"+
		"detect_leaks=1:leak_check_at_exit=0:print_legend=0",
		common+":print_stacktrace=1:report_error_type=1:print_summary=1", lsan)
	if leaks && !p.Leaks {
		env = append(env, "HARROW_LEAKS=1")
	}
	return slices.Concat(env, p.Fail.env(), []string{
		fmt.Sprintf("HARROW_TIMEOUT_MS=%d", p.timeout().Milliseconds()), fmt.Sprint("HARROW_TOLERANT=", bit(p.Tolerant)),
		fmt.Sprintf("MSAN_OPTIONS=%s:exitcode=77:handle_abort=1:handle_sigill=1:allocator_may_return_null=%d:max_allocation_size_mb=%d", common, bit(p.ReturnNull), p.Limits.HeapMB()),
	})
}

func (p Program) env(asan, ubsan, lsan string) []string {
	var known strings.Builder
	for _, place := range p.Known {
		known.WriteString("/" + strings.TrimPrefix(place, "/") + "\n")
	}
	return []string{
		fmt.Sprintf("ASAN_OPTIONS=%s:detect_odr_violation=0:allocator_may_return_null=%d:max_allocation_size_mb=%d", asan, bit(p.ReturnNull), p.Limits.HeapMB()),
		"UBSAN_OPTIONS=" + ubsan,
		"LSAN_OPTIONS=" + lsan,
		fmt.Sprintf("HARROW_HEAP_MB=%d", p.Limits.HeapMB()),
		fmt.Sprint("HARROW_MAX_LEN=", p.MaxLen), fmt.Sprint("HARROW_ASCII=", bit(p.ASCII)), fmt.Sprint("HARROW_LENIENT=", bit(p.Lenient)),
		fmt.Sprint("HARROW_ALONE=", bit(p.Alone)), "HARROW_KNOWN=" + known.String(),
	}
}

func bit(on bool) int {
	if on {
		return 1
	}
	return 0
}

// passedMark follows the report of each known fault that the driver passed.
const passedMark = "==harrow: passed a known fault\n"

// timeoutMark opens each sample of a slow input's stack.
const timeoutMark = "ERROR: harrow: timeout"

// finalReport drops what did not end the run: the reports of known faults, and the samples
// of a slow input that went on to crash.
func finalReport(log string) string {
	if i := strings.LastIndex(log, passedMark); i >= 0 {
		log = failedAllocation.FindString(log[:i]) + log[i+len(passedMark):]
	}
	if i := strings.LastIndex(log, timeoutMark); i >= 0 {
		if _, after, _ := strings.Cut(log[i:], "\n\n"); faultKind.MatchString(after) {
			return after
		}
	}
	return log
}
