package contract

import (
	"regexp"
	"slices"
	"strings"

	"harrow/internal/library/api"
	"harrow/internal/library/build"
)

// Class is what an [Object] of C++ adds.
type Class struct {
	Bases []string `json:"bases,omitempty"` // direct or not
	// A View points into another object, and is good only until that one changes.
	View       bool `json:"view,omitempty"`
	MayBeEmpty bool `json:"may_be_empty,omitempty"` // its method empty tells that it points to nothing
	// Supplied holds the pure virtual methods of an interface that the harness implements.
	Supplied []api.Function `json:"supplied,omitempty"`
	// Of a Single class, a harness makes just one: its parts must not meet another's, or its calls must pair up.
	Single bool `json:"single,omitempty"`
}

// Origin says where an object argument must come from, if not any will do.
type Origin string

// The origins.
const (
	Loose   Origin = "loose"   // new, and not yet a part of anything
	Child   Origin = "child"   // a part of this, as the method in Of returns it
	Copy    Origin = "copy"    // a copy, which the call cannot destroy by changing this
	Scratch Origin = "scratch" // made empty for this call
)

// IsA reports whether an object of one class can be passed as another.
func (m *Model) IsA(class, base string) bool {
	o := m.Object(class)
	return o != nil && (class == base || o.Class != nil && slices.Contains(o.Class.Bases, base))
}

// sharedRules are the rules of C that hold for C++ too. The others guess at what classes state.
var sharedRules = strings.Fields(`success callback file begin-and-end several-buffers pointer-and-length context c-string out-parameter
	filled-struct optional-pointer constants number owned-memory not-a-call global-state outside-world assertion stated-precondition pair`)

// withClasses returns the rules of C among those of C++, each kept to the functions that it is for.
func withClasses(rulesOfC []rule) []rule {
	only := func(cxx bool, rules ...rule) (kept []rule) {
		for _, r := range rules {
			kept = append(kept, rule{r.name, func(in *inference, f *Function) {
				if f.CXX == cxx || slices.Contains(sharedRules, r.name) {
					r.apply(in, f)
				}
			}})
		}
		return kept
	}
	at := slices.IndexFunc(rulesOfC, func(r rule) bool { return r.name == "constants" })
	return slices.Concat(
		[]rule{{"class", (*inference).classObjects}},
		only(true, rule{"standard-type", (*inference).standardType}, rule{"reference", (*inference).reference}),
		only(false, rulesOfC[:at]...),
		only(true, rule{"typed-constant", (*inference).typedConstant}),
		only(false, rulesOfC[at:]...),
		only(true,
			rule{"default-argument", (*inference).defaultArgument},
			rule{"class-effects", (*inference).classEffects},
			rule{"class-result", (*inference).classResult},
			rule{"class-role", (*inference).classRole},
			rule{"implementation-detail", (*inference).implementationDetail},
			rule{"interface", (*inference).callbackInterface},
			rule{"same-call", (*inference).sameCall},
			rule{"pair", (*inference).pair},
			rule{"kept-argument", (*inference).keptArgument},
			rule{"twin-argument", (*inference).twinArgument},
			rule{"class-setter", (*inference).classSetter},
			rule{"view", (*inference).view},
			rule{"navigation", (*inference).navigation},
		))
}

func (in *inference) isClass(name string) bool {
	r := in.record(name)
	return in.Language == build.CXX && r != nil && (r.Class || !r.Trivial)
}

// classOf returns the class that a type is, refers to or points to.
func (in *inference) classOf(t api.Type) string {
	if t.Base != api.Struct || t.Pointers > 1 || t.Pointers == 1 && t.Reference || !in.isClass(t.Name) {
		return ""
	}
	o := in.object(t.Name)
	if o.Class == nil {
		o.Class, o.Pointer = &Class{Bases: in.basesOf(t.Name)}, t.Name+" *"
	}
	return t.Name
}

func (in *inference) basesOf(class string) (bases []string) {
	for queue := []string{class}; len(queue) > 0; queue = queue[1:] {
		if r := in.record(queue[0]); r != nil {
			found := slices.DeleteFunc(slices.Clone(r.Bases), func(base string) bool { return base == class || slices.Contains(bases, base) })
			bases, queue = append(bases, found...), append(queue, found...)
		}
	}
	return bases
}

// classObjects: a function belongs to C++ if it has to do with a class, a reference or namespace
// std. Classes are objects, however they are passed.
func (in *inference) classObjects(f *Function) {
	ofCXX := func(t api.Type) bool { return t.Reference || strings.HasPrefix(t.Name, "std::") || in.isClass(t.Name) }
	f.CXX = f.Class != "" || f.facts.Instance || ofCXX(f.Result.Type) || slices.ContainsFunc(f.Params, func(p Param) bool { return ofCXX(p.Type) })
	for i, p := range open(f.Params) {
		class := in.classOf(p.Type)
		if class == "" {
			continue
		}
		p.Kind, p.Object = Handle, class
		if f.Object == "" {
			f.Object = class
		}
		if next := f.Params[min(i+1, len(f.Params)-1)]; p.Type.Pointers == 1 && p.Name != "this" && (p.is(api.Indexed) || next.Type.Name == class && next.words.has(endName)) {
			f.forbid("%s must be an array of objects", p.Name)
		}
	}
	result := f.Result.Type
	if result.Name == api.SmartPointer && result.Pointers == 0 && !result.Reference {
		result = *result.Element
	}
	if f.Result.Object = in.classOf(result); f.Form == api.Constructor {
		f.Object = f.Result.Object
	}
}

var (
	removing  = vocabulary(`remove erase delete clear reset destroy swap resize shrink`)
	looking   = vocabulary(`first last sibling parent root find`)
	readsOnly = oneOf("strcmp", "strncmp", "strlen", "wcscmp", "memcmp", "strchr", "__assert_fail", "size", "empty", "c_str", "data")
)

// classEffects: what is not const is taken to change its object and to end the life of its parts,
// unless it only looks for a part, or is seen to write nothing and to call nothing that could.
func (in *inference) classEffects(f *Function) {
	if f.Result.Object != "" && f.words.has(looking) && !f.words.has(creating) && !f.words.has(placing) && !f.words.has(removing) && !f.words.has(setting) {
		return // whatever it writes is a cache
	}
	opaque := in.calls(f, func(name string) bool { return !readsOnly(name) })
	for _, p := range f.Params {
		byValue := p.Type.Pointers == 0 && !p.Type.Reference
		if p.Kind == Handle && f.Form != api.Constructor && !byValue && !p.Type.Const && (opaque || p.is(api.Written|api.ContentFreed|api.Freed)) {
			f.Changes = true
		}
	}
	f.Changes = f.Changes || f.Object != "" && f.words.has(removing)
	f.Frees = f.Changes
}

var (
	placing  = vocabulary(`insert add append prepend push attach link`)
	chaining = regexp.MustCompile(`operator(<<|>>|\W?=)$`)
)

// classResult: a constructor's object, a value and a smart pointer are the caller's. So is a new
// object behind a plain pointer, if its destructor is public. All else is borrowed.
func (in *inference) classResult(f *Function) {
	r := &f.Result
	if r.Object == "" {
		return
	}
	r.Release, r.Success = "", ""
	if f.Never == unfreeable {
		f.Never = ""
	}
	class, returns := in.record(r.Object), f.facts.Returns
	makes := f.words.has(creating) && !f.words.has(placing)
	switch {
	case f.Form == api.Constructor && (class.Abstract || class.Sealed) && (len(f.Params) > 0 || !in.canSupply(r.Object)):
		f.forbid("only the library can make a %s", api.Unqualified(r.Object))
	case r.Type.Reference && r.Object == f.Object && (chaining.MatchString(f.Name) || f.words.has(setting) || f.words.has(writing)):
		r.Object = "" // it is the object that was passed
	case f.Form == api.Constructor, r.Type.Pointers == 0 && !r.Type.Reference:
		r.Ownership = Owned
	case r.Type.Pointers == 1 && !class.Sealed && !r.Type.Const && returns.Fresh && !returns.Kept && (makes || f.Form == api.Free || f.words.has(parsing)):
		r.Ownership = Owned
	default:
		r.Ownership = Borrowed
		if r.Loose = class.Sealed && makes && r.Type.Pointers == 1 && !r.Type.Const; r.Loose {
			f.Frees = false
		}
	}
}

var (
	streamsOut  = vocabulary(`printer writer emitter serializer output`)
	interpreter = vocabulary(`parser reader lexer scanner interpreter evaluator`)
	givesText   = vocabulary(`set\s(expr|expression|formula|input|source|text|script)`) // to be parsed when it is first used
)

// classRole: a function that makes an object creates, one that interprets outside bytes
// feeds the object that it fills.
func (in *inference) classRole(f *Function) {
	name := f.words
	if f.Form == api.Constructor {
		name = split(f.Class)
	}
	if p := f.Param(File, Descriptor, Path, Sink); p != nil && p.Type.Name != "std::istream" {
		f.Emits = f.Emits || p.Kind == Sink || !name.has(reading) && (name.has(writing) || name.has(streamsOut))
	}
	f.Parses = !f.Emits && !name.has(setting) // so that Input considers text
	source := f.Param(Source, File, Descriptor, Path)
	f.Parses = f.Input() != nil && (source == f.Input() || name.has(parsing) && f.Lines >= minParser || f.Form == api.Constructor && f.Lines >= 25*minParser ||
		f.Input().Kind == Bytes && f.Lines >= minParser && name.has(feeding) && !name.has(writing) && !name.has(placing))
	f.Parses = f.Parses && f.Input().Type.Base != api.Real || f.Form == api.Method && name.has(givesText) && split(f.Class).has(interpreter) && f.Param(Text) != nil
	f.Parses = f.Parses || f.facts.Instance && f.Param(Text) != nil && f.Lines >= 10*minParser
	switch {
	case f.Form != api.Method && f.Result.Ownership == Owned && f.Result.Object != "" && (f.Form == api.Constructor || !f.Changes), f.Result.Loose:
		f.Role, f.Object = Create, f.Result.Object
	case f.Parses && f.Object != "" && (f.Changes || f.Result.Ownership == Owned):
		f.Role, f.Object = Feed, in.product(f)
	case f.Result.Ownership == Owned && f.Result.Object != "" && f.words.has(creating):
		f.Role, f.Object = Create, f.Result.Object
	}
}

// product returns the class that a parser fills in or returns, or else the one it belongs to.
func (in *inference) product(f *Function) string {
	for _, p := range slices.Backward(f.Params[1:]) {
		if p.Kind == Handle && !p.Type.Const && !p.Nullable && (p.Type.Reference || p.Type.Pointers > 0) && !in.record(p.Object).Abstract {
			return p.Object
		}
	}
	if f.Result.Ownership == Owned && f.Result.Object != "" && !in.record(f.Result.Object).Trivial {
		return f.Result.Object
	}
	return f.Object
}

// classSetter: the setters of a class that parses, and is no document itself, come before the input.
func (in *inference) classSetter(f *Function) {
	parses := func(g *Function) bool { return g.Role == Feed && g.Class == f.Class }
	if f.Form == api.Method && f.words.has(setting) && len(f.Takes()) == 1 && f.Role == Use && slices.ContainsFunc(in.Functions, parses) && !in.lends(f.Class) {
		f.Role = Configure
	}
}

// view: an object is a view if only the library can own it, if it owns nothing and another gives
// it out, if it keeps a pointer to another, or if it is made from a view. One that parses is none.
func (in *inference) view(f *Function) {
	if f.Result.Object == "" || f.Obstacle() != "" {
		return
	}
	class := in.Object(f.Result.Object).Class
	class.View = in.isView(f.Result.Object, nil)
	class.MayBeEmpty = class.View && in.record(f.Result.Object).Trivial && in.Function(f.Result.Object+"::empty") != nil
	if in.record(f.Result.Object).Sealed && f.Form == api.Method && !in.record(f.Class).Sealed && !in.record(f.Class).Trivial {
		in.Object(f.Class).Class.Single = true
	}
}

func (in *inference) isView(class string, asking []string) bool {
	r := in.record(class)
	if r == nil || r.Sealed || slices.Contains(asking, class) {
		return r != nil && r.Sealed
	}
	if slices.ContainsFunc(in.Functions, func(f *Function) bool { return f.Object == class && f.Parses }) {
		return false
	}
	asking = append(slices.Clone(asking), class)
	sources := map[string]bool{}
	for _, f := range in.Functions {
		for _, p := range f.Params {
			if f.Result.Object != class || p.Kind != Handle || p.Object == class {
				continue
			}
			if r.Trivial || f.Form == api.Constructor && p.is(api.Stored) && len(asking) == 1 {
				return true
			}
			sources[p.Object] = true
		}
	}
	const maxDepth = 3
	for source := range sources {
		if len(asking) < maxDepth && in.isView(source, asking) {
			return true
		}
	}
	return false
}

// lends reports whether the methods of a class give out objects, as those of a document do.
func (in *inference) lends(class string) bool {
	return slices.ContainsFunc(in.Functions, func(f *Function) bool {
		return f.Form == api.Method && in.IsA(class, f.Class) && f.Result.Object != "" && f.Role == Use && (f.Result.Object != class || len(f.Params) == 1)
	})
}

var (
	backwards = vocabulary(`last previous prev parent back end`)
	forwards  = vocabulary(`first next child front top`)
)

// navigation: a method that needs nothing, changes nothing and leads on to a part is how a harness
// finds the parts of what was parsed. So is a constructor that wraps one view in another.
func (in *inference) navigation(f *Function) {
	if f.Form == api.Constructor && f.Obstacle() == "" && len(f.Params) == 1 && f.Params[0].Kind == Handle && f.Params[0].Object != f.Class {
		f.Navigates = in.Object(f.Class).Class.View && in.Object(f.Params[0].Object).Class.View
	}
	if f.Form != api.Method || f.Changes || f.Obstacle() != "" || f.Result.Object == "" || f.words.has(backwards) || !in.Object(f.Result.Object).Class.View ||
		slices.ContainsFunc(f.Params[1:], func(p Param) bool { return !p.Optional }) {
		return
	}
	f.Navigates = f.words.has(forwards) || !in.IsA(f.Class, f.Result.Object)
}
