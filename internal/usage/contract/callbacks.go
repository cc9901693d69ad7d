package contract

import (
	"slices"
	"strings"

	"harrow/internal/library/api"
)

var memoryHook = vocabulary(`\w*alloc\w* free \w*free\w* destructor destroy dtor delete copy clone compare cmp compar hash`)

// callback: a function pointer supplies input, takes output, or only watches. Those that must
// compute something are left alone.
func (in *inference) callback(f *Function) {
	for _, p := range open(f.Params) {
		if !in.decides(p) || !p.is(api.NullChecked) {
			in.callbackFor(f, p)
		}
	}
}

// decides reports whether a callback picks among enumerators of which none says "go on".
func (in *inference) decides(p *Param) bool {
	if p.Type.Signature == nil {
		return false
	}
	answers := in.enumerators(p.Type.Signature.Result)
	return len(answers) > 0 && !slices.ContainsFunc(answers, isSuccessName)
}

func (in *inference) callbackFor(f *Function, p *Param) {
	signature := p.Type.Signature
	if p.Type.Base != api.Func || p.Type.Pointers != 1 || signature == nil || signature.Variadic {
		return
	}
	name := p.words + " " + split(strings.Join(p.Type.Aliases, "_"))
	if name.has(memoryHook) || !signature.Result.IsScalar() && signature.Result.Spelling != "void" ||
		slices.ContainsFunc(signature.Params, func(q api.Param) bool {
			return strings.ContainsAny(q.Type.Spelling, "([") || q.Type.Name == "__va_list_tag" || q.Type.Pointers > 1 && !q.Type.Const
		}) {
		return
	}
	p.Kind, p.Params = Callback, paramsOf(signature.Params)
	buffer := in.callbackParams(p.Params)
	if !name.has(reading) && !name.has(writing) {
		name = f.words
	}
	switch {
	case buffer == nil:
	case name.has(writing):
		p.Kind = Sink
	case name.has(reading) && !buffer.Type.Const:
		p.Kind, buffer.Kind = Source, Output
		p.Raise = in.raiser(p)
	}
	if signature.Result.IsScalar() {
		p.Values = in.answers(f, p)
	}
}

// callbackParams finds what a callback may read, and returns its measured buffer.
func (in *inference) callbackParams(params []Param) (buffer *Param) {
	for i, p := range open(params) {
		next := &Param{}
		if i+1 < len(params) {
			next = &params[i+1]
		}
		switch {
		case p.Type.IsBytes() && buffer == nil && isInteger(next.Type) && (next.words.has(lengthName) || next.words == "" && (p.Type.Base != api.Void && i+2 == len(params) || next.Type.Name == "size_t")):
			p.Kind, next.Kind, next.Of, buffer = Bytes, Length, p.Name, p
		case isCharacters(p.Type) && p.Type.Const && !next.words.has(endName) && !p.words.has(endName) &&
			!slices.ContainsFunc(params, func(q Param) bool {
				return isInteger(q.Type) && q.Kind == "" && (q.words == "" || q.words.has(lengthName))
			}):
			p.Kind = Text
		case p.Type.Pointers == 1 && p.Type.Base == api.Integer && !p.Type.IsBytes() && !p.Type.Const && buffer != nil:
			p.Kind = Out
		case objectName(p.Type) != "" && p.Type.Pointers == 1 && !p.Type.Const && !in.isObtainable(objectName(p.Type)):
			// Only callbacks ever see this object, so they must be the ones to free it.
			if destructors := in.With(Destroy, objectName(p.Type)); len(destructors) > 0 {
				p.Release = destructors[0].ID
			}
		}
	}
	return buffer
}

// answers returns what a callback may return, the one that lets the library go on first.
// There are none if it must return the number of bytes.
func (in *inference) answers(f *Function, p *Param) []string {
	result := p.Type.Signature.Result
	if values := in.enumerators(result); len(values) > 0 {
		return []string{values[max(0, slices.IndexFunc(values, isSuccessName))]}
	}
	counts := slices.ContainsFunc(p.Params, func(q Param) bool { return q.Kind == Out })
	zeroIsGood := result.Base != api.Bool && (f.facts.Returns.Negative || !in.oneIsGood)
	switch {
	case p.Kind == Source && !counts, p.Kind == Sink && (result.Bits == 64 || !zeroIsGood):
		return nil
	case zeroIsGood:
		return []string{"0"}
	}
	return []string{"1"}
}

// raiser finds the function that never returns, and takes a callback's first argument and a message.
func (in *inference) raiser(p *Param) string {
	if p.Type.Signature.Result.Spelling != "void" {
		return ""
	}
	raise := find(in.Functions, func(f *Function) bool {
		return f.facts.NoReturn && len(f.Params) == 2 && objectName(f.Params[0].Type) == objectName(p.Params[0].Type) && isCharacters(f.Params[1].Type)
	})
	if raise == nil {
		return ""
	}
	return raise.Name
}
