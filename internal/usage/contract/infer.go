package contract

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"harrow/internal/library/api"
)

// rule concludes one kind of thing about a function.
type rule struct {
	name  string
	apply func(*inference, *Function)
}

// rules run in order, each over all functions. A parameter keeps the first kind that it gets.
var rules = []rule{
	{"success", (*inference).success},
	{"exported-globals", (*inference).exportedGlobals},
	{"destructor", (*inference).destructor},
	{"unnamed-destructor", (*inference).unnamedDestructor},
	{"constructor", (*inference).constructor},
	{"in-place-constructor", (*inference).inPlaceConstructor},
	{"optional-parent", (*inference).optionalParent},
	{"borrowed-result", (*inference).borrowedResult},
	{"object-argument", (*inference).objectArgument},
	{"empty-table", (*inference).emptyTable},
	{"usual-owner", (*inference).usualOwner},
	{"wrapping-macro", (*inference).wrappingMacro},
	{"header-version", (*inference).headerVersion},
	{"callback", (*inference).callback},
	{"file", (*inference).file},
	{"begin-and-end", (*inference).beginAndEnd},
	{"several-buffers", (*inference).severalBuffers},
	{"pointer-and-length", (*inference).pointerAndLength},
	{"context", (*inference).context},
	{"c-string", (*inference).cString},
	{"out-parameter", (*inference).outParameter},
	{"filled-struct", (*inference).filledStruct},
	{"unsized-block", (*inference).unsizedBlock},
	{"optional-pointer", (*inference).optionalPointer},
	{"ample-room", (*inference).ampleRoom},
	{"direction", (*inference).direction},
	{"protected-parser", (*inference).protectedParser},
	{"label", (*inference).label},
	{"any-input", (*inference).anyInput},
	{"limit", (*inference).limit},
	{"last-piece", (*inference).lastPiece},
	{"constants", (*inference).constants},
	{"number", (*inference).number},
	{"owned-memory", (*inference).ownedMemory},
	{"left-in-struct", (*inference).leftInStruct},
	{"taken-argument", (*inference).takenArgument},
	{"kind-test", (*inference).kindTest},
	{"effects", (*inference).effects},
	{"library-start", (*inference).libraryStart},
	{"validator", (*inference).validator},
	{"attach", (*inference).attach},
	{"side", (*inference).side},
	{"feed", (*inference).feed},
	{"drive", (*inference).drive},
	{"step", (*inference).step},
	{"finish", (*inference).finish},
	{"configure", (*inference).configure},
	{"usual-text", (*inference).usualText},
	{"usual-order", (*inference).usualOrder},
	{"not-a-call", (*inference).notACall},
	{"global-state", (*inference).globalState},
	{"outside-world", (*inference).outsideWorld},
	{"unwinding", (*inference).unwinding},
	{"lifetime", (*inference).lifetime},
	{"aliasing", (*inference).aliasing},
	{"assertion", (*inference).assertion},
	{"stated-precondition", (*inference).statedPrecondition},
}

// inference is a model in the making.
type inference struct {
	*Model
	index     *api.Index
	reach     map[*Function][]*api.Definition // itself first
	constant  map[string]constant
	fileSides map[string]Side
	unwinders map[string]bool
	oneIsGood bool // most functions return 1, not 0, when they succeed
}

// Infer is Conclude for corrections that are all the user's.
func Infer(index *api.Index, corrections []Correction) (*Model, error) {
	return Conclude(index, Learn(index, ByUser, corrections))
}

// Conclude applies the rules to the index, and then the claims. A claim that contradicts a
// stronger one has no effect, and is listed in the model. One that does not fit the library is an error.
func Conclude(index *api.Index, claims []Claim) (*Model, error) {
	in := newInference(index)
	for _, r := range withClasses(rules) {
		for _, f := range in.Functions {
			in.apply(r, f)
		}
	}
	if err := in.weigh(claims); err != nil {
		return nil, err
	}
	for _, o := range in.Objects {
		in.describe(o)
	}
	return in.Model, nil
}

func (in *inference) apply(r rule, f *Function) {
	before, basis := f.snapshot(), r.basis(f)
	if basis.rank() < f.Sources[NeverSubject].rank() {
		f.Never = "" // so that a stronger reason is not hidden by a guess, and lifted with it
	}
	r.apply(in, f)
	if f.Never = cmp.Or(f.Never, before.Never); !reflect.DeepEqual(before, f) {
		f.Rules = append(f.Rules, r.name)
		f.credit(basis, f.changedSince(before)...)
	}
}

func newInference(index *api.Index) *inference {
	in := &inference{
		Model: &Model{
			Language: index.Language, Includes: index.Includes, Flags: index.Flags,
			Literals: index.Usage.Literals, Orders: index.Usage.Orders,
		},
		unwinders: map[string]bool{}, index: index, reach: map[*Function][]*api.Definition{}, constant: constantsOf(index), oneIsGood: oneIsGood(index),
	}
	utf16 := vocabulary(`utf\s?16\w*`)
	for _, d := range index.Definitions {
		in.UTF16 = in.UTF16 || split(d.Name).has(utf16)
		d.External, d.Fields, d.Strings = nil, nil, nil
		in.Graph = append(in.Graph, d)
	}
	for name := range in.constant {
		in.UTF16 = in.UTF16 || split(name).has(utf16)
	}
	nameOf := splitterFor(index.Functions)
	macros := map[string]bool{}
	for _, m := range index.Macros {
		macros[m.Name] = len(m.Params) > 0
	}
	for i := range index.Functions {
		facts := &index.Functions[i]
		f := &Function{
			ID: facts.ID, Name: facts.Name, Symbol: facts.Symbol, Form: facts.Form, Class: facts.Class, Role: Use,
			Params: paramsOf(facts.Params), Result: Result{Type: facts.Result}, facts: facts, words: nameOf(facts.Name),
			Shadowed: macros[facts.Name],
		}
		in.reach[f] = index.Definitions.Reach(facts.Symbol)
		for _, d := range in.reach[f] {
			f.Lines += d.Lines()
		}
		in.Functions = append(in.Functions, f)
	}
	return in
}

func paramsOf(declared []api.Param) []Param {
	var params []Param
	for i, p := range declared {
		name := p.Name
		if name == "" {
			name = fmt.Sprint("arg", i+1)
		}
		params = append(params, Param{Name: name, Type: p.Type, facts: p.Facts, words: split(p.Name)})
	}
	return params
}

// open iterates over the parameters that have no kind yet.
func open(params []Param) func(func(int, *Param) bool) {
	return func(yield func(int, *Param) bool) {
		for i := range params {
			if params[i].Kind == "" && !yield(i, &params[i]) {
				return
			}
		}
	}
}

func (p *Param) is(uses api.Use) bool { return p.facts.Uses.Has(uses) }

// mayBeNull reports whether the library is seen to expect a null pointer here.
func (p *Param) mayBeNull() bool {
	return p.facts.Uses == 0 || p.is(api.NullChecked) && !p.is(api.Dereferenced|api.Asserted)
}

// calls reports whether f can reach a function outside the library whose name matches.
func (in *inference) calls(f *Function, matches func(name string) bool) bool {
	return slices.ContainsFunc(in.reach[f], func(d *api.Definition) bool { return slices.ContainsFunc(d.External, matches) })
}

func (in *inference) reaches(from, to *Function) bool {
	return slices.ContainsFunc(in.reach[from], func(d *api.Definition) bool { return d.Symbol == to.Symbol })
}

// definition returns f's own body, or an empty one.
func (in *inference) definition(f *Function) *api.Definition {
	if len(in.reach[f]) == 0 {
		return &api.Definition{}
	}
	return in.reach[f][0]
}

func (in *inference) record(name string) *api.Record {
	if i := slices.IndexFunc(in.index.Records, func(r api.Record) bool { return r.Name == name }); i >= 0 {
		return &in.index.Records[i]
	}
	return nil
}

// passed returns the constants that the project's own code passes as a parameter.
func (in *inference) passed(f *Function, position int) []string {
	if f.Form == api.Method {
		position--
	}
	if all := in.index.Usage.Arguments[api.Unqualified(f.Name)]; 0 <= position && position < len(all) {
		return all[position]
	}
	return nil
}

func (in *inference) mentions(name string) int { return in.index.Usage.Mentions[api.Unqualified(name)] }

// forbid keeps the first reason.
func (f *Function) forbid(format string, args ...any) {
	if f.Never == "" {
		f.Never = fmt.Sprintf(format, args...)
	}
}

func oneOf(names ...string) func(string) bool {
	return func(name string) bool { return slices.Contains(names, name) }
}
