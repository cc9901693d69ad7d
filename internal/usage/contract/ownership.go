package contract

import (
	"regexp"
	"slices"

	"harrow/internal/library/api"
)

var (
	successName = vocabulary(`ok okay success succeeded no\serror error\snone none`)
	saysOne     = regexp.MustCompile(`(?i)\b(1|true|non-?zero)\b[^.,;]{0,25}\bsucce|\b(0|zero|false)\b (on|if|for|in case of) (an )?(error|failure)`)
	saysZero    = regexp.MustCompile(`(?i)\b(0|zero)\b[^.,;]{0,25}\bsucce`)
)

func isSuccessName(name string) bool { return split(name).has(successName) }

func oneIsGood(index *api.Index) bool {
	balance := 0
	for _, f := range index.Functions {
		switch {
		case f.Result.Base != api.Integer || f.Result.Pointers > 0 || split(f.Name).has(getting):
		case f.Returns.Negative:
			balance--
		case f.Returns.Final != nil && *f.Returns.Final == 1:
			balance++
		}
	}
	return balance > 0
}

// success: how a result says that the call worked, by its type, its comment, its code, or the library's habit.
func (in *inference) success(f *Function) {
	t, returns := f.Result.Type, f.facts.Returns
	values := in.enumerators(t)
	switch {
	case t.Pointers > 0:
		f.Result.Success = "!= NULL"
	case slices.ContainsFunc(values, isSuccessName):
		f.Result.Success = "== " + values[slices.IndexFunc(values, isSuccessName)]
	case t.Base == api.Bool || slices.ContainsFunc(t.Aliases, isBoolName):
		f.Result.Success = "!= 0"
	case t.Base != api.Integer || t.Unsigned:
	case t.Bits > 32 && slices.ContainsFunc(f.Params, func(p Param) bool { return p.Type.Spelling == t.Spelling }): // how many of so many
		f.Result.Success = ">= 0"
	case saysZero.MatchString(f.facts.Comment):
		f.Result.Success = "== 0"
	case returns.Negative:
		f.Result.Success = ">= 0"
	case saysOne.MatchString(f.facts.Comment) || returns.Final != nil && *returns.Final == 1 || in.oneIsGood:
		f.Result.Success = "!= 0"
	default:
		f.Result.Success = "== 0"
	}
}

var (
	decoding    = vocabulary(`decode decompress uncompress inflate unpack`)
	allocating  = vocabulary(`\w*alloc`)
	exporting   = vocabulary(`to\s\w+$`)
	stringifies = vocabulary(`print\w? dump\w? seriali[sz]e stringify format to\s(str|string) (str|string)\sfrom dup strdup encode escape`)
)

const unfreeable = "nothing is known to free its result"

// ownedMemory: new memory that is no object goes back to the library's own free, or to the C library's.
func (in *inference) ownedMemory(f *Function) {
	t, returns := f.Result.Type, f.facts.Returns
	makesText := f.words.has(stringifies) && in.calls(f, api.Allocates)
	// What a decoder of no object returns has nowhere else to live.
	decodes := t.IsBytes() && f.words.has(decoding) && f.Param(Handle, Output, Block) == nil && f.Input() != nil && f.Input().Type.Const && in.calls(f, api.Allocates)
	if t.Pointers > 0 && !t.Const && f.Result.Object == "" && !returns.Kept && (returns.Fresh || makesText && !returns.Argument && isCharacters(t) || decodes) {
		f.Result.Ownership, f.Result.Release = Owned, in.freeFunctionFor(f)
		if t.Pointers > 1 || !in.isPlain(t) {
			f.forbid(unfreeable)
		}
	}
	// With no object and no input to point into, text that may be changed must be new.
	makesText = makesText || (f.Param(Handle, Bytes, Text) == nil || f.words.has(exporting)) && in.calls(f, api.Allocates)
	for i := range f.Params {
		if p := &f.Params[i]; p.Kind == Out && p.Type.Pointers == 2 && !p.Type.Const && !p.words.has(endName) && (p.is(api.Filled) || makesText) {
			p.Release = in.freeFunctionFor(f)
		}
	}
}

// freeFunctionFor returns what releases a function's memory: one named after it, the library's general one, or the C library's.
func (in *inference) freeFunctionFor(maker *Function) string {
	if own := in.Function(maker.Name + "_free"); own != nil && len(own.Params) == 1 && own.Params[0].Type.Pointers == 1 && own.Params[0].is(api.Freed) {
		return own.Name
	}
	free := find(in.Functions, func(f *Function) bool {
		return f.words.has(dismantling) && len(f.Params) == 1 && f.Params[0].Type.Spelling == "void *" && f.Params[0].is(api.Freed) && f.Result.Type.Spelling == "void"
	})
	if free == nil {
		return "free"
	}
	return free.Name
}

var (
	saysTaken  = regexp.MustCompile(`(?i)takes? (over )?(the )?(ownership|responsibility)|steals?\b|ownership (of \w+ )?is (transferred|passed)|is destroyed`)
	saysAlways = regexp.MustCompile(`(?i)even (if|when|on)|steals?\b`)
)

// takenArgument: an object that is freed, documented as taken, or stored in one whose destructor frees it.
func (in *inference) takenArgument(f *Function) {
	first := f.Param(Handle)
	for i := range f.Params {
		p := &f.Params[i]
		if p.Kind != Handle || p.Type.Const || f.Role == Destroy {
			continue
		}
		switch {
		case p == first && f.Role == Create && p.is(api.Freed) && f.facts.Returns.Argument && !f.words.has(creating):
			p.Transfer = Taken // it returns the old object or a new one in its place
		case p == first && (f.Role != Create || p.Object == f.Object):
		case in.takesReference(f, p.Object) && p.is(api.Stored) && !p.is(api.FreedOnFailure):
		case saysTaken.MatchString(f.facts.Comment) && p != first && i == len(f.Params)-1:
			if p.Transfer = TakenOnSuccess; saysAlways.MatchString(f.facts.Comment) {
				p.Transfer = Taken
			}
		case p.is(api.FreedOnFailure) && p.is(api.Stored), p.is(api.Freed) && f.facts.Returns.Final == nil:
			p.Transfer = Taken
		case p.is(api.Freed), p.is(api.Stored) && in.freesWith(f.Object, p.Object):
			p.Transfer = TakenOnSuccess
		}
	}
}

// takesReference reports whether f can add to an object's count of references, so that its caller keeps its own.
func (in *inference) takesReference(f *Function, object string) bool {
	return slices.ContainsFunc(in.Functions, func(g *Function) bool {
		return g.words.has(counting) && len(g.Params) == 1 && g.Params[0].Object == object && g.Role == Use && in.reaches(f, g)
	})
}

// freesWith reports whether destroying a container can destroy an item.
func (in *inference) freesWith(container, item string) bool {
	for _, outer := range in.With(Destroy, container) {
		if slices.ContainsFunc(in.With(Destroy, item), func(inner *Function) bool { return in.reaches(outer, inner) }) {
			return true
		}
	}
	return false
}

// effects: whether it changes an object, and whether parts borrowed before may be gone after.
func (in *inference) effects(f *Function) {
	for _, p := range f.Params {
		if p.Kind == Handle && f.Role != Destroy && p.is(api.Written|api.ContentFreed|api.Freed) {
			f.Changes = f.Changes || !p.Type.Const
			f.Frees = f.Frees || p.IsTaken() || f.Result.Ownership == Owned && !p.Type.Const || p.is(api.ContentFreed|api.Freed|api.Filled)
		}
	}
}
