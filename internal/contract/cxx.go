package contract

import (
	"slices"
	"strings"

	"harrow/internal/api"
	"harrow/internal/build"
)

// Class is what an [Object] of C++ adds.
type Class struct {
	Bases []string `json:"bases,omitempty"` // direct or not
	// A View points into another object, and is good only until that one changes.
	View bool `json:"view,omitempty"`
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
var sharedRules = strings.Fields(`success callback file begin-and-end pointer-and-length context c-string out-parameter
	filled-struct optional-pointer constants number owned-memory not-a-call global-state outside-world assertion stated-precondition`)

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
	return slices.Concat(
		[]rule{{"class", (*inference).classObjects}},
		only(true, rule{"standard-type", (*inference).standardType}, rule{"reference", (*inference).reference}),
		only(false, rulesOfC...),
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
	f.CXX = f.Class != "" || ofCXX(f.Result.Type) || slices.ContainsFunc(f.Params, func(p Param) bool { return ofCXX(p.Type) })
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
	f.Result.Object = in.classOf(result)
}

var streamsOut = vocabulary(`printer writer emitter serializer output`)

// standardType: strings are text, vectors are bytes and streams are files, unless they receive a result.
func (in *inference) standardType(f *Function) {
	for _, p := range open(f.Params) {
		t := p.Type
		receives := !t.Const && (t.Reference || t.Pointers == 1)
		switch {
		case t.Base != api.Standard || t.Pointers > 1 || t.Pointers == 1 && t.Reference:
		case t.Name == "std::istream":
			p.Kind = File
		case t.Name == "std::ostream":
			p.Kind, f.Emits = File, true
		case t.Name == "std::string" || t.Name == "std::string_view":
			if p.Kind = Text; receives {
				p.Kind = Out
			} else if t.Name == "std::string" && p.words.has(pathName) {
				p.Kind = Path
			}
		case t.Name == api.Vector && receives:
			p.Kind = Out
		case t.Name == api.Vector && (t.Element.IsScalar() && t.Element.Base != api.Enumerated && t.Element.Base != api.Bool || t.Element.Name == "std::string" && t.Element.Pointers == 0):
			p.Kind = Bytes
		}
	}
}

// reference: a reference to a number receives one.
func (in *inference) reference(f *Function) {
	for _, p := range open(f.Params) {
		if p.Type.Reference && !p.Type.Const && p.Type.Pointers == 0 && p.Type.HasScalarBase() {
			p.Kind = Out
		}
	}
}

// defaultArgument: where no rule knows what to pass, the header does. A default of null shows
// that null is allowed, and any other that it may not be.
func (in *inference) defaultArgument(f *Function) {
	omitted := false
	for i := range f.Params {
		p, declared := &f.Params[i], f.facts.Params[i]
		pointer := p.Type.Pointers > 0
		if omitted = omitted || declared.Optional && (p.Kind == "" && !declared.NullDefault || p.Kind == Null && !declared.NullDefault || p.Kind == Handle && !pointer); omitted {
			if p.Kind == Length {
				f.forbid("%s comes after an argument that is left out", p.Name)
			}
			p.Kind, p.Object, p.Of = Default, "", ""
		} else if pointer && declared.NullDefault && p.Kind == "" {
			p.Kind = Null
		} else if p.Kind == "" && declared.Optional {
			p.Kind, omitted = Default, true
		} else if p.Kind == Null && !p.is(api.NullChecked) && !declared.NullDefault && p.Type.Base != api.Void {
			p.Kind = "" // what methods do with a pointer is too often out of sight
		}
		if p.Kind == Number || p.Kind == Flags {
			p.Usual = in.qualified(declared.Default)
		}
		p.Nullable = pointer && declared.NullDefault && (p.Kind == Handle || p.Kind == Text || p.Kind == File)
	}
}

// qualified returns a default argument as a harness can spell it, or nothing.
func (in *inference) qualified(name string) string {
	if i := slices.IndexFunc(in.index.Globals, func(g api.Global) bool { return api.Unqualified(g.Name) == name }); i >= 0 {
		return in.index.Globals[i].Name
	}
	return when(name == "true", name)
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

var placing = vocabulary(`insert add append prepend push attach link`)

// classResult: a constructor's object, a value and a smart pointer are the caller's. So is a new
// object behind a plain pointer, if its destructor is public. All else is borrowed.
func (in *inference) classResult(f *Function) {
	r := &f.Result
	if r.Object == "" {
		return
	}
	r.Release, r.Success = "", ""
	if f.Never == "nothing is known to free its result" {
		f.Never = ""
	}
	class, returns := in.record(r.Object), f.facts.Returns
	makes := f.words.has(creating) && !f.words.has(placing)
	switch {
	case f.Form == api.Constructor && (class.Abstract || class.Sealed):
		f.forbid("only the library can make a %s", api.Unqualified(r.Object))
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

// classRole: a function that makes an object creates, one that interprets outside bytes for an
// object feeds it, and the setters of a class that can be fed configure it.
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
	switch {
	case f.Form != api.Method && f.Result.Ownership == Owned && f.Result.Object != "" && (f.Form == api.Constructor || !f.Changes), f.Result.Loose:
		f.Role, f.Object = Create, f.Result.Object
	case f.Parses && f.Object != "" && (f.Changes || f.Result.Ownership == Owned):
		f.Role = Feed
	case f.Result.Ownership == Owned && f.Result.Object != "" && f.words.has(creating):
		f.Role, f.Object = Create, f.Result.Object
	}
}

// view: an object is a view if only the library can own it, if it owns nothing and another gives
// it out, if it keeps a pointer to another, or if it is made from a view. One that parses is none.
func (in *inference) view(f *Function) {
	if f.Form == api.Method && f.words.has(setting) && len(f.Takes()) == 1 && f.Role == Use && len(in.With(Feed, f.Object)) > 0 && !in.lends(f.Object) {
		f.Role = Configure
	}
	if f.Result.Object == "" || f.Obstacle() != "" {
		return
	}
	class := in.Object(f.Result.Object).Class
	class.View = in.isView(f.Result.Object, nil)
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
	forwards  = vocabulary(`first next root child front top document`)
)

// navigation: a method that needs nothing, changes nothing and leads on to a part is how a harness
// finds the parts of what was parsed.
func (in *inference) navigation(f *Function) {
	if f.Form != api.Method || f.Changes || f.Obstacle() != "" || f.Result.Object == "" || f.words.has(backwards) || !in.Object(f.Result.Object).Class.View ||
		slices.ContainsFunc(f.facts.Params[1:], func(p api.Param) bool { return !p.Optional }) {
		return
	}
	f.Navigates = f.words.has(forwards) || !in.IsA(f.Class, f.Result.Object)
}
