package build

import "slices"

// OmissionKind is the way in which a part of a project was left out.
type OmissionKind string

// The parts that should have been built, and were not. They make a run incomplete.
const (
	DroppedHeader OmissionKind = "dropped_header" // a public header that does not parse
	FailedScript  OmissionKind = "failed_script"  // the recipe's commands stopped before their end; it has no file
	FailedUnit    OmissionKind = "failed_unit"    // a source of the library that does not compile
	UnlinkedUnit  OmissionKind = "unlinked_unit"  // it compiles, and needs a symbol that nothing defines
)

// The parts that are not meant to be built here. They are only reported.
const (
	UnbuiltSource OmissionKind = "unbuilt_source" // the project's build leaves it off, or out of the library
	ForeignHeader OmissionKind = "foreign_header" // it is for another language or system, or only for other headers to include
	OptionOff     OmissionKind = "option_off"     // a switch of the build that would add sources
)

// Omission is a part of the project that is not in the library as it was built. Tests,
// examples and programs are no such part.
type Omission struct {
	Kind   OmissionKind `json:"kind"`
	File   string       `json:"file"`             // below Tree.Root; of an option, the file that declares it
	Option string       `json:"option,omitempty"` // the option's name, also on the sources that are behind it
	Reason string       `json:"reason"`           // one line that continues the name of the file or option
	Cure   string       `json:"cure,omitempty"`   // what would bring it in, mostly a line of harrow.yaml
}

// Incomplete reports whether the part should have been built.
func (o Omission) Incomplete() bool {
	return o.Kind == DroppedHeader || o.Kind == FailedScript || o.Kind == FailedUnit || o.Kind == UnlinkedUnit
}

// String is a sentence without the cure.
func (o Omission) String() string {
	if o.Kind == OptionOff {
		return "the option " + o.Option + " " + o.Reason
	}
	if o.Kind == FailedScript {
		return "the build's commands " + o.Reason
	}
	return printable(o.File) + " " + o.Reason
}

// Guessed reports whether Harrow made up the compile commands. The project's own build, if it
// has one, may choose other sources and macros.
func (l *Library) Guessed() bool { return l.Recipe.System == Bare }

// StandsFor reports whether the library can be taken for all that a failed recipe would have
// built: it comes from another of the project's own builds, of no smaller a folder, and lacks nothing.
func (l *Library) StandsFor(failed Recipe) bool {
	return !l.Guessed() && (l.Recipe.Dir == failed.Dir || below(l.Recipe.Dir, failed.Dir)) &&
		!slices.ContainsFunc(l.Omissions, Omission.Incomplete)
}
