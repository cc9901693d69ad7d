package mcpserver

import (
	"context"
	"errors"
	"fmt"

	"harrow/internal/base/hint"
	"harrow/internal/flow/roster"
	"harrow/internal/fuzz/harness"
	"harrow/internal/library/build"
)

// widen makes a harness of a draft whose source is an example, and says where the payload goes.
func (d *desk) widen(ctx context.Context, name string, given harness.Draft) (harness.Draft, error) {
	w, err := roster.Of(d.ws).Widen(ctx, name, given)
	if failed, ok := errors.AsType[*build.CompileError](err); ok {
		d.say("%s", failed.Log)
		return given, hint.Wrap(fmt.Errorf("the example does not build as %s, with the payload as %s", given.Language, w.Trials[0]),
			"the lines are those of the harness; the literal becomes a pointer and its size a variable, so measure it inside a function")
	} else if err != nil {
		return given, err
	}
	best := w.Trials[0]
	if best.Edges > 0 || w.Misuse != nil {
		d.say("The payload is %s: %d edges depend on it.", best, best.Edges)
	}
	for i, t := range w.Trials {
		if t.Unbuilt != nil {
			d.say("  not %s: %s", t, t.Unbuilt)
		} else if i > 0 || best.Edges == 0 && w.Misuse == nil {
			d.say("  not %s: %d edges", t, t.Edges)
		}
	}
	if w.Untried > 0 {
		d.say("  %d shorter literals were not tried", w.Untried)
	}
	if m := w.Misuse; m != nil {
		d.say("On the payload of %s:\n%s", opening(m.Payload), briefLog(m.Log))
		return given, hint.Wrap(fmt.Errorf("the example is at fault on that payload, so it would make false findings: %s", m.Why),
			"it must be right for any bytes: check each result, and take lengths from sizeof or strlen")
	}
	if w.Draft.Terms.Leaks {
		d.say("It may end without freeing what it has, so leaks are not looked for.")
	}
	if w.Draft.Terms.Alone {
		d.say("It opens a file or has lasting variables, so each input gets a process of its own, which is several times slower.")
	}
	return w.Draft, nil
}
