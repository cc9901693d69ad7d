package contract

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"reflect"
	"slices"

	"harrow/internal/library/api"
)

// Basis is where a conclusion comes from.
type Basis string

// The bases.
const (
	ByUser   Basis = "user"     // harrow.yaml
	Stated   Basis = "stated"   // a type, an attribute or an assertion
	Measured Basis = "measured" // a run, or a build, showed that a use fails
	Seen     Basis = "seen"     // read in the project's own calls
	ByModel  Basis = "model"
	Named    Basis = "named" // guessed, with the help of names and comments
)

// bases lists them from the strongest down.
var bases = []Basis{ByUser, Stated, Measured, Seen, ByModel, Named}

func (b Basis) rank() int { return slices.Index(bases, cmp.Or(b, Named)) }

// Subject is a part of a function's contract: one of the constants, or [ParamSubject].
type Subject string

// The subjects.
const (
	RoleSubject   Subject = "role"
	ResultSubject Subject = "result"
	OrderSubject  Subject = "order" // After, Once and Closes
	NeverSubject  Subject = "never"
)

// ParamSubject is all that is said of one parameter.
func ParamSubject(name string) Subject { return Subject("`" + name + "`") }

// Claim is a correction with its source.
type Claim struct {
	Correction
	Basis Basis `json:"basis,omitempty"`
	// Digest identifies the code that a measured claim is about. The claim lapses when that changes.
	Digest string `json:"digest,omitempty"`
}

// Overruling is a claim that had no effect, because it contradicts a stronger one.
type Overruling struct {
	Claim   Claim   `json:"claim"`
	Subject Subject `json:"subject"`
	By      Basis   `json:"by"`
}

func (o Overruling) String() string {
	return fmt.Sprintf("the correction of %s has no effect: it would change %s, whose source is %s, and %s is weaker",
		o.Claim.Function, o.Subject, o.By, o.Claim.Basis)
}

// Learn gives corrections their source, ready for storing.
func Learn(index *api.Index, basis Basis, corrections []Correction) []Claim {
	claims := make([]Claim, len(corrections))
	for i, c := range corrections {
		if claims[i] = (Claim{Correction: c, Basis: basis}); basis == Measured {
			claims[i].Digest = digest(index, c.Function)
		}
	}
	return claims
}

// digest identifies all the code that a function can run.
func digest(index *api.Index, function string) string {
	sum := sha256.New()
	for _, d := range index.Reach(function) {
		sum.Write(fmt.Appendln(nil, d.Name, d.Digest))
	}
	return fmt.Sprintf("%.8x", sum.Sum(nil))
}

// weigh applies the claims, strongest first. Of two with one basis the later wins.
func (in *inference) weigh(claims []Claim) error {
	for _, c := range slices.SortedStableFunc(slices.Values(claims), func(a, b Claim) int { return a.Basis.rank() - b.Basis.rank() }) {
		if c.Digest != "" && c.Digest != digest(in.index, c.Function) {
			continue
		}
		if err := in.correct(c); err != nil {
			return err
		}
	}
	return nil
}

// admit records the claim as the source of what it says and of what it changed, or else undoes it.
func (in *inference) admit(c Claim, f, before *Function) {
	changed := f.changedSince(before)
	for _, subject := range changed {
		if by := f.Sources[subject]; by.rank() < c.Basis.rank() {
			*f = *before
			in.Overruled = append(in.Overruled, Overruling{c, subject, by})
			return
		}
	}
	for _, subject := range append(changed, c.subjects()...) {
		if c.Basis.rank() <= f.Sources[subject].rank() {
			f.credit(c.Basis, subject)
		}
	}
	if !slices.Contains(f.Rules, "corrected") {
		f.Rules = append(f.Rules, "corrected")
	}
}

// subjects lists what a correction speaks of, whether or not the contract says so already.
func (c Correction) subjects() (subjects []Subject) {
	for subject, said := range map[Subject]bool{
		RoleSubject: c.Role != "", ResultSubject: c.Result != "", OrderSubject: c.After != nil, NeverSubject: c.Never != "" || c.Role != "",
	} {
		if said {
			subjects = append(subjects, subject)
		}
	}
	for _, p := range c.Params {
		subjects = append(subjects, ParamSubject(p.Name))
	}
	return subjects
}

func (f *Function) credit(basis Basis, subjects ...Subject) {
	for _, subject := range subjects {
		if f.Sources == nil {
			f.Sources = map[Subject]Basis{}
		}
		f.Sources[subject] = basis
	}
}

func (f *Function) snapshot() *Function {
	before := *f
	before.Params = slices.Clone(f.Params)
	return &before
}

func (f *Function) changedSince(before *Function) (subjects []Subject) {
	note := func(subject Subject, changed bool) {
		if changed {
			subjects = append(subjects, subject)
		}
	}
	note(NeverSubject, f.Never != before.Never)
	note(RoleSubject, f.Role != before.Role)
	note(ResultSubject, f.Result.Ownership != before.Result.Ownership || f.Result.Release != before.Result.Release || f.Result.Success != before.Result.Success)
	note(OrderSubject, !slices.Equal(f.After, before.After) || f.Once != before.Once || f.Closes != before.Closes)
	for i := range min(len(f.Params), len(before.Params)) {
		note(ParamSubject(f.Params[i].Name), !reflect.DeepEqual(f.Params[i], before.Params[i]))
	}
	return subjects
}

// basis says what a rule goes by when it judges a function.
func (r rule) basis(f *Function) Basis {
	switch r.name {
	case "assertion", "standard-type":
		return Stated
	case "usual-owner", "usual-text", "usual-order":
		return Seen
	case "not-a-call":
		if f.facts.NoReturn || f.facts.Variadic || f.facts.Deprecated {
			return Stated
		}
	}
	return Named
}

// Forbidden reports whether not even an experiment may call the function: the user has left it
// out, or it acts on the world outside the process.
func (f *Function) Forbidden() bool {
	return f.Never != "" && (f.Sources[NeverSubject] == ByUser || slices.Contains(f.Rules, "outside-world"))
}

// Heeds reports whether a measured correction would tell the contract something new. On a subject
// that a run has corrected already, or that a stronger source has settled, it would not.
func (f *Function) Heeds(c Correction) bool {
	return !slices.ContainsFunc(c.subjects(), func(s Subject) bool { return f.Sources[s].rank() <= Measured.rank() })
}
