package experiment

import (
	"bytes"
	"context"
	"slices"
	"unicode/utf8"

	"harrow/internal/crash/judge"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/library/api"
	"harrow/internal/library/build"
	"harrow/internal/usage/trace"
)

// interprets reports whether a function has the shape of an interpreter's loop: it is very long, and can reach itself.
func (s *surface) interprets(d *api.Definition) bool {
	const long = 300
	return d != nil && d.Lines() >= long && slices.ContainsFunc(s.index.Definitions.Reach(d.Symbol), func(reached *api.Definition) bool {
		return slices.ContainsFunc(reached.Calls, func(callee int) bool { return &s.index.Definitions[callee] == d })
	})
}

// interpreter returns such a function that is on the stack. No run tells a program that loops from a library that is stuck.
func (q *inquiry) interpreter() *api.Definition {
	for _, frame := range q.Crash.Stack.Of(sanitizer.Project) {
		if d := q.definition(frame); q.interprets(d) {
			return d
		}
	}
	return nil
}

// compiledCode: an interpreter that takes source text fails on a payload that is made of machine words.
// Many trust the code that they have compiled, and only their documents say so.
func (q *inquiry) compiledCode(context.Context) {
	payload, _ := q.subject.Revision.Layout.Split(q.Input)
	if bytes.Count(payload, make([]byte, 3)) < 2 || q.focus == nil || !q.takesText() {
		return
	}
	for i := range q.index.Definitions {
		if d := &q.index.Definitions[i]; q.interprets(d) {
			q.note(judge.Fact{Story: judge.CompiledCode, Other: d.Name})
			return
		}
	}
}

// takesText reports whether a sample of text is accepted. The contract may misread the result, so it
// is enough that much of the corpus is text: each such input was kept for code that it alone reaches.
func (q *inquiry) takesText() bool {
	const leastText, many, share = 16, 10, 5
	isText := func(payload []byte) bool {
		return len(payload) >= leastText && utf8.Valid(payload) && !bytes.Contains(payload, []byte{0})
	}
	for i, sample := range q.payloads {
		if isText(sample) && q.accepts(q.passed[i]) {
			return true
		}
	}
	texts := 0
	for _, input := range q.Passing {
		if payload, _ := q.subject.Revision.Layout.Split(input); isText(payload) {
			texts++
		}
	}
	return texts >= max(many, len(q.Passing)/share)
}

// accepts reports whether the call that takes the payload says, in a run, that it worked.
func (q *inquiry) accepts(r run) bool {
	taker := name(q.focus)
	if q.Inlet != nil {
		taker = q.Inlet.Call
	}
	return slices.ContainsFunc(r.Calls, func(c *trace.Call) bool {
		if c.Symbol == build.EntrySymbol {
			return c.End == trace.Returned && int32(c.Result.Bits) == 0
		}
		return name(c) == taker && q.function(c).Result.Success != "" && !q.failed(c)
	})
}
