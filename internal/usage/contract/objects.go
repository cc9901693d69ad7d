package contract

import (
	"cmp"
	"regexp"
	"slices"

	"harrow/internal/library/api"
)

var genericPointer = regexp.MustCompile(`(?i)void|pointer|ptr|data`)

// objectName returns what a type points to, if that could be an object: a struct, or memory
// that a typedef gives a meaning.
func objectName(t api.Type) string {
	switch {
	case t.Pointers == 0:
	case t.Base == api.Struct:
		return t.Name
	case t.Pointee != "":
		return t.Pointee
	case t.Base == api.Void && len(t.Aliases) > 0 && !genericPointer.MatchString(t.Aliases[len(t.Aliases)-1]):
		return t.Aliases[len(t.Aliases)-1]
	}
	return ""
}

func (in *inference) object(name string) *Object {
	if in.Object(name) == nil {
		in.Objects = append(in.Objects, &Object{Name: name})
	}
	return in.Object(name)
}

// allocation returns the object that f allocates for its caller, and the parameter that
// receives it unless it is the result.
func (in *inference) allocation(f *Function) (string, *Param) {
	returns := f.facts.Returns
	if name := objectName(f.Result.Type); name != "" && f.Result.Type.Pointers == 1 && !returns.Kept {
		alone := !slices.ContainsFunc(f.Params, func(p Param) bool { return objectName(p.Type) != "" && p.is(api.Written) })
		says := f.words.has(creating) || f.words.has(parsing) || f.words.has(converting)
		if returns.Fresh && !f.words.has(getting) || alone && !returns.Argument && says && in.calls(f, api.Allocates) {
			return name, nil
		}
	}
	if f.words.has(getting) || f.words.has(dismantling) {
		return "", nil
	}
	for i := range f.Params {
		p := &f.Params[i]
		if name := objectName(p.Type); name != "" && p.Type.Pointers == 2 && !p.Type.Const && p.is(api.Assigned) &&
			(p.is(api.Filled) || f.words.has(creating) || f.words.has(parsing)) && (i == 0 || !p.is(api.Stored|api.Indexed)) {
			return name, p
		}
	}
	return "", nil
}

var converting = vocabulary(`from build`)

func (in *inference) isAllocated(name string) bool {
	return slices.ContainsFunc(in.Functions, func(f *Function) bool {
		made, _ := in.allocation(f)
		return made == name
	})
}

// destructor: its name says so, and it frees the object, or all that is in one that the caller provides.
func (in *inference) destructor(f *Function) {
	if !f.words.has(destroying) || f.Result.Type.Pointers > 0 && objectName(f.Result.Type) == "" {
		return
	}
	if slices.ContainsFunc(f.Params, func(p Param) bool {
		return p.Type.HasScalarBase() && p.words.has(countName) && (p.Type.Pointers == 0 || p.is(api.Loaded))
	}) {
		return // it frees an array
	}
	for _, p := range open(f.Params) {
		name := objectName(p.Type)
		// A lone "free" is believed even if it frees through a pointer with any name.
		evident := len(f.Params) == 1 && f.words.has(dismantling) && !in.isSeenFreed(name, api.Freed) && (p.is(api.ContentFreed) || !in.isSeenFreed(name, api.ContentFreed))
		if name == "" || !p.is(api.Freed|api.ContentFreed) && !evident {
			continue
		}
		provided := in.record(name) != nil && !in.isAllocated(name) && in.hasInitializer(name)
		if p.is(api.Freed) && provided {
			return // it is for those who took the struct from the heap themselves
		}
		if p.is(api.Freed) || p.Type.Pointers == 2 && p.is(api.Written) {
			in.object(name)
		} else if in.isAllocated(name) {
			if !evident {
				return
			}
			in.object(name)
		} else if in.record(name) != nil && (provided || !in.isSeenFreed(name, api.Freed)) && !slices.ContainsFunc(f.Params, isSelector) {
			in.object(name).InPlace = 1
			if p.is(api.Indexed) {
				in.object(name).InPlace = terminatedArray
			}
		} else {
			return
		}
		f.Role, f.Object, p.Kind, p.Object, p.Transfer = Destroy, name, Handle, name, Taken
		in.finishDestructor(f)
		return
	}
}

// unnamedDestructor: whatever it is called, it takes nothing but an object that the library allocates,
// and frees it. It counts where no name says which function does.
func (in *inference) unnamedDestructor(f *Function) {
	if f.Role != Use || len(f.Params) != 1 || f.Result.Type.Pointers > 0 {
		return
	}
	p := &f.Params[0]
	name := objectName(p.Type)
	if name != "" && p.Kind == "" && p.Type.Pointers == 1 && p.is(api.Freed) && !p.is(api.FreedOnFailure) && len(in.With(Destroy, name)) == 0 && in.isAllocated(name) {
		f.Role, f.Object, p.Kind, p.Object, p.Transfer = Destroy, in.object(name).Name, Handle, name, Taken
	}
}

// terminatedArray is the room given to an array that the library fills and ends with a marker.
const terminatedArray = 16

func isSelector(p Param) bool { return p.Type.IsScalar() || p.Type.IsBytes() }

func (in *inference) isSeenFreed(name string, how api.Use) bool {
	return slices.ContainsFunc(in.Functions, func(f *Function) bool {
		return f.words.has(destroying) && slices.ContainsFunc(f.Params, func(p Param) bool { return objectName(p.Type) == name && p.is(how) })
	})
}

// finishDestructor asks for everything to be freed, and passes no further objects to free.
func (in *inference) finishDestructor(f *Function) {
	for _, p := range open(f.Params) {
		if p.Type.IsScalar() {
			p.Kind, p.Values = Choice, []string{"1"}
		} else if p.Type.Pointers == 2 && p.mayBeNull() {
			p.Kind = Null
		}
	}
}

// constructor: it returns or hands back a new object that a destructor takes.
func (in *inference) constructor(f *Function) {
	name, receiver := in.allocation(f)
	if f.Role != Use || name == "" || len(in.With(Destroy, name)) == 0 || in.Object(name).InPlace > 0 {
		return
	}
	f.Role, f.Object = Create, name
	if receiver != nil {
		receiver.Kind, receiver.Object = New, name
		return
	}
	f.Result.Ownership, f.Result.Object = Owned, name
	for _, p := range open(f.Params) {
		if objectName(p.Type) == name && p.is(api.Reassigned) && p.mayBeNull() && f.facts.Returns.Argument && f.words.has(initializing) {
			p.Kind = Null // an old one to use again
		}
	}
}

var parentName = vocabulary(`parent top owner`)

// optionalParent: a constructor that can add its object to another is given none, so that the caller is the owner.
func (in *inference) optionalParent(f *Function) {
	for _, p := range open(f.Params) {
		if f.Role == Create && objectName(p.Type) == f.Object && p.Type.Pointers == 1 && p.words.has(parentName) && p.is(api.NullChecked) && p.mayBeNull() {
			p.Kind = Null
		}
	}
}

// inPlaceConstructor: it sets up a struct of the caller's, which has a destructor or walks an object.
func (in *inference) inPlaceConstructor(f *Function) {
	if f.Role != Use {
		return
	}
	for i, p := range open(f.Params) {
		name := objectName(p.Type)
		if name == "" || p.Type.Pointers != 1 || p.Type.Const || !p.is(api.Written) || in.record(name) == nil {
			continue
		}
		if i == 0 && in.Object(name) == nil && f.words.has(initializing) && in.holdsState(f, name) {
			in.object(name).InPlace = 1
		}
		o := in.Object(name)
		switch {
		case o == nil || o.InPlace == 0:
			continue
		case i > 0 && p.is(api.Cleared|api.Filled) && f.words.has(driving) && !f.words.has(writing) && in.Object(objectName(f.Params[0].Type)) != nil:
			f.Role, f.Object = Pull, objectName(f.Params[0].Type)
		case i == 0 && (f.words.has(initializing) || p.is(api.Cleared) && !p.is(api.ContentFreed)),
			p.is(api.Filled) && !in.hasInitializer(name) && !f.words.has(setting):
			f.Role, f.Object = Create, name
		default:
			continue
		}
		p.Kind, p.Object = New, name
		if f.Result.Type.IsBytes() {
			f.Result.Success = "== NULL" // it returns a message
		}
		return
	}
}

// holdsState tells a struct without a destructor from mere options: other functions write to it too.
func (in *inference) holdsState(initializer *Function, name string) bool {
	return !in.isAllocated(name) && !initializer.Params[0].is(api.Filled) && slices.ContainsFunc(in.Functions, func(f *Function) bool {
		return !f.words.has(initializing) && !f.words.has(setting) && len(f.Params) > 0 && objectName(f.Params[0].Type) == name && f.Params[0].is(api.Written)
	})
}

func (in *inference) hasInitializer(name string) bool {
	return slices.ContainsFunc(in.Functions, func(f *Function) bool {
		return f.words.has(initializing) && len(f.Params) > 0 && objectName(f.Params[0].Type) == name
	})
}

var detaching = vocabulary(`detach take steal pop extract unlink`)

// borrowedResult: it returns a part of an object, which is the caller's only if the name says it was cut out.
func (in *inference) borrowedResult(f *Function) {
	name := objectName(f.Result.Type)
	holder := slices.IndexFunc(f.Params, func(p Param) bool { return in.Object(objectName(p.Type)) != nil })
	if f.Role != Use || name == "" || f.Result.Type.Pointers != 1 || holder < 0 || len(in.globalsOf(name)) > 0 {
		return
	}
	wanted := slices.ContainsFunc(in.Functions, func(g *Function) bool { return len(g.Params) > 0 && objectName(g.Params[0].Type) == name })
	if !wanted || in.Object(name) == nil && in.isPlain(f.Result.Type) {
		return
	}
	f.Result.Object, f.Result.Ownership = in.object(name).Name, Borrowed
	if f.words.has(detaching) && f.Params[holder].is(api.Written) && len(in.With(Destroy, name)) > 0 {
		f.Result.Ownership = Owned
	}
}

var finishing = vocabulary(`finish finali[sz]e complete end close`)

// usualOwner: a result is the caller's after all if the project's own code mostly goes on to destroy it.
func (in *inference) usualOwner(f *Function) {
	if f.Result.Ownership != Borrowed || f.Result.Type.Const || slices.Contains(f.Takes(), f.Result.Object) || !f.words.has(parsing) && !f.words.has(finishing) {
		return
	}
	balance := 0
	for _, order := range in.Orders {
		if at := slices.Index(order, api.Unqualified(f.Name)); at >= 0 {
			if balance--; slices.ContainsFunc(in.With(Destroy, f.Result.Object), func(d *Function) bool { return slices.Contains(order[at:], d.Name) }) {
				balance += 2
			}
		}
	}
	if balance > 0 {
		f.Result.Ownership, f.Once = Owned, f.words.has(finishing)
	}
}

var settingsName = vocabulary(`\w?context options opts settings config allocator`)

// objectArgument: it is given an object. The first is the one that the function is about.
func (in *inference) objectArgument(f *Function) {
	for i, p := range open(f.Params) {
		name := objectName(p.Type)
		if in.Object(name) == nil || p.Type.Pointers != 1 || !in.isObtainable(name) {
			continue
		}
		settings := p.words.has(settingsName) && p.is(api.NullChecked) && (i > 0 || f.Role == Create)
		p.Kind, p.Object, p.Nullable = Handle, name, p.mayBeNull() && (settings || i > 0 && slices.Contains(in.passed(f, i), "NULL"))
		f.Object = cmp.Or(f.Object, name)
	}
}

// emptyTable: the only constructor takes a struct that only its own objects hand out, so callers
// write those themselves. One that is all zero ends such a table at once.
func (in *inference) emptyTable(f *Function) {
	if f.Role != Create || len(in.With(Create, f.Object)) > 1 {
		return
	}
	for i := range f.Params {
		p := &f.Params[i]
		standsAlone := func(g *Function) bool {
			return g.Gives() == p.Object && !slices.ContainsFunc(g.Params, func(q Param) bool { return objectName(q.Type) == f.Object || objectName(q.Type) == p.Object })
		}
		if p.Kind == Handle && p.Object != f.Object && !p.Nullable && in.record(p.Object) != nil && !slices.ContainsFunc(in.Functions, standsAlone) {
			p.Kind, p.Object = Out, ""
		}
	}
}

func (in *inference) isObtainable(name string) bool {
	return slices.ContainsFunc(in.Functions, func(f *Function) bool { return f.Gives() == name })
}
