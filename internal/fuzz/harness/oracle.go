package harness

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"harrow/internal/base/ctext"
	"harrow/internal/base/sandbox"
	"harrow/internal/fuzz/driver"
	"harrow/internal/library/build"
)

// Oracle is a way to see faults that the fuzzing binary does not. It has a binary of its own, which only replays.
type Oracle string

// The oracles.
const (
	Uninitialized Oracle = "uninitialized" // MemorySanitizer
	Allocation    Oracle = "allocation"    // one of the library's fails
	RoundTrip     Oracle = "round-trip"    // the harness compares what it encodes with what it decodes
	Exceptions    Oracle = "exceptions"    // the standard library's must not get to the harness
)

// Oracles lists them all.
var Oracles = []Oracle{Uninitialized, Allocation, RoundTrip, Exceptions}

// Runtime returns what the oracle adds to a harness, if anything.
func (o Oracle) Runtime() (driver.Runtime, bool) {
	switch o {
	case Uninitialized:
		return driver.Unseen(), true
	case Allocation:
		return driver.Failing(), true
	case Exceptions:
		return driver.Escapes(), true
	default:
		return driver.Runtime{}, false
	}
}

// Adapt returns a harness's source as the oracle needs it, line for line.
func (o Oracle) Adapt(source string) string {
	if o != Exceptions {
		return source
	}
	var adapted strings.Builder
	done, recent := 0, ""
	for t := range ctext.Tokens(source) {
		if t.Text == "catch" {
			recent = ""
		}
		if len(recent) < len(catchAll) {
			if recent += t.Text; recent == catchAll {
				adapted.WriteString(source[done:t.Offset+1] + " harrow_caught();")
				done = t.Offset + 1
			}
		}
	}
	return adapted.String() + source[done:]
}

const catchAll = "catch(...){"

// code is the revision's, as it is compiled.
func (r Rig) code() Code {
	code := r.Revision.Code
	if adapted := r.Oracle.Adapt(code.Source); adapted != code.Source {
		code.Source = "void harrow_caught();\n#line 1\n" + strings.TrimPrefix(adapted, "\uFEFF")
	}
	return code
}

// SourceFile is where the rig's harness is compiled from.
func (r Rig) SourceFile() sandbox.File { return r.code().SourceFile() }

// Sources lays out and returns all that the rig's programs are made of, but for the library and the driver.
func (r Rig) Sources() ([]build.Source, error) {
	code, box := r.code(), r.Library.Box
	sources, err := code.Sources(r.Library, code.SourceFile()), box.WriteFile(code.SourceFile(), []byte(code.Source))
	if runtime, has := r.Oracle.Runtime(); has {
		source, failure := runtime.Install(box)
		return append(sources, source), errors.Join(err, failure)
	}
	return sources, err
}

// Effort estimates how long the oracle's binary takes to build, where that is more than a link.
func (r Rig) Effort(ctx context.Context) (time.Duration, error) {
	variant, err := r.variant(ctx)
	if err != nil || r.Oracle != RoundTrip && r.Library.Box.Exists(r.binary(variant)) { // which has a harness of its own
		return 0, err
	}
	b, err := r.bulk(ctx)
	if r.Oracle == Uninitialized || b.units == 0 { // the library is compiled again
		return b.unoptimized(), err
	}
	return 0, err
}

func (r Rig) bulk(ctx context.Context) (bulk, error) {
	r.Oracle = ""
	checked, err := r.Binary(ctx, build.Checked)
	if err != nil {
		return bulk{}, err
	}
	info, err := os.Lstat(r.Library.Box.HostFile(checked))
	if err != nil {
		return bulk{}, err
	}
	return bulk{info.Size(), len(r.Library.Units)}, nil
}

// Uninstrumented says which code that the rig runs cannot be built with MemorySanitizer, or is empty. What such code writes looks unset.
func (r Rig) Uninstrumented(ctx context.Context) (string, error) {
	r.Oracle = ""
	checked, err := r.Binary(ctx, build.Checked)
	if err != nil {
		return "", err
	}
	why, err := r.Library.Builder().Uninstrumented(ctx, r.Library.Library, checked)
	if err != nil {
		return "", fmt.Errorf("listing what %s calls: %w", r.Revision.Harness, err)
	}
	return why, nil
}
