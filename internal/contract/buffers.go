package contract

import (
	"slices"
	"strings"

	"harrow/internal/api"
)

var (
	pathName       = vocabulary(`path pathname filename fname file\sname filepath file`)
	descriptorName = vocabulary(`fd fildes filedes`)
	insideName     = vocabulary(`start at from pos position range cursor`)
	dataName       = vocabulary(`buf buffer pixels input src`)
	contextName    = vocabulary(`user\w* ctx context arg opaque closure cookie priv private baton ptr data`)
)

func isInteger(t api.Type) bool { return t.IsScalar() && t.Base == api.Integer }

func isCharacters(t api.Type) bool { return t.IsBytes() && t.Name == "char" }

// file: it is a FILE, or the code opens it as a path or reads it as a descriptor, or its name says so.
func (in *inference) file(f *Function) {
	for _, p := range open(f.Params) {
		switch {
		case p.Type.Name == "FILE" && p.Type.Pointers == 1:
			if p.Kind = File; p.is(api.Freed) || p.is(api.Stored) && in.closesFiles(f.Object) && f.Role == Create {
				p.Transfer = TakenOnSuccess
			}
		case isCharacters(p.Type) && (p.is(api.Path) || p.words.has(pathName) && in.calls(f, oneOf("fopen", "fopen64", "open", "open64"))):
			p.Kind = Path
		case isInteger(p.Type) && p.Type.Bits == 32 && !p.Type.Unsigned && f.Param(Descriptor) == nil &&
			(p.is(api.Descriptor) || p.words.has(descriptorName) || strings.HasSuffix(string(f.words), "fd")):
			p.Kind = Descriptor
		}
	}
}

// closesFiles reports whether an object's destructor closes a FILE, and has no path to have opened it from.
func (in *inference) closesFiles(object string) bool {
	opens := slices.ContainsFunc(in.With(Create, object), func(f *Function) bool { return in.calls(f, oneOf("fopen", "fopen64", "fdopen")) })
	return !opens && slices.ContainsFunc(in.With(Destroy, object), func(f *Function) bool { return in.calls(f, oneOf("fclose")) })
}

// isPlain reports whether any bytes make a valid value of what t leads to.
func (in *inference) isPlain(t api.Type) bool {
	if t.Base != api.Struct {
		return t.Base == api.Integer || t.Base == api.Real || t.Base == api.Void
	}
	r := in.record(t.Name)
	return r != nil && !r.Class && len(r.Fields) > 0 && !slices.ContainsFunc(r.Fields, func(field api.Param) bool {
		return field.Type.Pointers > 0 && (!field.Type.Array || field.Type.Pointers > 1) || field.Type.Name == t.Name ||
			field.Type.Base != api.Enumerated && field.Type.Base != api.Bool && !in.isPlain(field.Type)
	})
}

// buffer gives a measured pointer its kind. Elements that a harness cannot make up leave it empty.
func (in *inference) buffer(f *Function, p *Param) {
	switch {
	case p.Type.Pointers != 1 || !in.isPlain(p.Type):
		p.Kind = Null
	case !p.Type.Const && (p.words.has(outputName) || p.words.has(errorName) || f.Object != "" && f.words.has(getting) ||
		f.words.has(writing) && slices.ContainsFunc(f.Params, func(q Param) bool { return q.Kind == Handle && (q.Type.Const || !q.is(api.Written)) }) ||
		f.Role != Create && f.words.has(reading) && f.Object != "" && p.is(api.Written) || f.words.has(setting) && f.words.has(writing)):
		p.Kind = Output
	default:
		p.Kind = Bytes
	}
}

// beginAndEnd: two pointers of one type, the second named as an end. More of them point in between.
func (in *inference) beginAndEnd(f *Function) {
	for i, p := range open(f.Params) {
		if i+1 == len(f.Params) || p.Type.Pointers != 1 {
			continue
		}
		end := &f.Params[i+1]
		if end.Kind != "" || end.Type.Pointers != 1 || end.Type.Name != p.Type.Name || !end.words.has(endName) || !p.Type.IsBytes() && !p.is(api.Indexed) {
			continue
		}
		in.buffer(f, p)
		end.Kind, end.Of = End, p.Name
		for _, inside := range open(f.Params[i+2:]) {
			if inside.Type.Spelling == p.Type.Spelling && inside.words.has(insideName) {
				inside.Kind, inside.Of = Inside, p.Name
			}
		}
	}
}

var positionName = vocabulary(`pos position offset`)

// pointerAndLength: an integer beside a pointer is named as its length.
func (in *inference) pointerAndLength(f *Function) {
	for i, p := range open(f.Params) {
		array := p.Type.Pointers > 0 && p.Type.Base != api.Func && (p.is(api.Indexed) || !p.is(api.Written) && !p.is(api.Copied))
		if !p.Type.IsBytes() && !array || p.is(api.Freed) && !p.Type.Const {
			continue
		}
		places := []int{i + 1, i - 1}
		if i+1 < len(f.Params) && f.Params[i+1].Type.Pointers == 1 && f.Params[i+1].words.has(positionName) {
			places[0]++
		}
		places = append(places, slices.IndexFunc(f.Params, func(q Param) bool { return countsByName(&q, p) }))
		for _, at := range places {
			if at < 0 || at >= len(f.Params) || !measures(&f.Params[at], p, at > i) {
				continue
			}
			length := &f.Params[at]
			in.buffer(f, p)
			length.Kind, length.Of = Length, p.Name
			if length.is(api.Reassigned) && length.is(api.NullChecked) && p.Kind != Null && !p.is(api.CString) {
				length.Min = new(int64(1)) // zero stands for some other length
			}
			if at+1 < len(f.Params) && at > i && f.Params[at+1].Kind == "" && isInteger(f.Params[at+1].Type) && f.Params[at+1].words.has(elementCount) {
				f.Params[at+1].Kind, f.Params[at+1].Values = Choice, []string{"1"}
			}
			break
		}
	}
}

var (
	elementCount = vocabulary(`nmemb nitems count`)
	indexName    = vocabulary(`index idx i offset id`)
	byteCount    = vocabulary(`bytes chars octets`)
)

func countsByName(count, array *Param) bool {
	return count.words == "num "+array.words || count.words == "n"+array.words || count.words == "n "+array.words
}

func measures(length, buffer *Param, follows bool) bool {
	t := length.Type
	if length.Kind != "" || t.Base != api.Integer || t.Bits == 8 && t.Pointers > 0 || t.Pointers > 1 {
		return false
	}
	if countsByName(length, buffer) {
		return t.Pointers == 0
	}
	if buffer.is(api.Indexed) && length.facts.Uses&^api.Masked == 0 {
		return false // the buffer is read without regard to it
	}
	if t.Pointers == 1 {
		return follows && buffer.Type.IsBytes() && length.words.has(lengthName)
	}
	if !buffer.Type.IsBytes() {
		return (length.words.has(countName) || length.words.has(lengthName)) && buffer.is(api.Indexed)
	}
	if length.words.has(countName) && !length.words.has(lengthName) && !length.words.has(byteCount) {
		return false // it may count anything
	}
	return length.words.has(lengthName) && (follows || !buffer.is(api.CString)) ||
		follows && t.Name == "size_t" && !buffer.is(api.CString) && !length.words.has(flagsName) && !length.words.has(insideName) && !length.words.has(indexName)
}

// context: untyped memory that the library only hands back to callbacks.
func (in *inference) context(f *Function) {
	for _, p := range open(f.Params) {
		if p.Type.Base == api.Void && p.Type.Pointers == 1 && !p.is(api.Dereferenced|api.Indexed|api.Written|api.Freed|api.Asserted|api.AllocationSize) &&
			(f.Param(Source, Sink, Callback) != nil || p.is(api.Stored) && p.words.has(contextName)) {
			p.Kind = Null
		}
	}
}

var hidesNoLength = vocabulary(`name key string str text tag`)

// cString: characters that nothing measures.
func (in *inference) cString(f *Function) {
	for _, p := range open(f.Params) {
		if !p.Type.IsBytes() || p.Type.Base == api.Void || p.is(api.Format) || !p.Type.Const && p.is(api.Freed) {
			continue
		}
		inPlace := p.is(api.Written) && len(f.Params) == 1 && !p.words.has(outputName) && f.Result.Type.Base == api.Void
		if !p.Type.Const && (p.is(api.Written) && !inPlace || !p.is(api.CString) && !inPlace && !f.words.has(parsing)) {
			continue
		}
		if isCharacters(p.Type) || p.is(api.CString) {
			p.Kind = Text
		}
	}
}

// outParameter: a pointer to a number or to a pointer, through which the function may write one.
func (in *inference) outParameter(f *Function) {
	for _, p := range open(f.Params) {
		scalar := p.Type.Pointers == 1 && p.Type.HasScalarBase() && !p.Type.IsBytes() && !p.Type.Const
		pointer := p.Type.Pointers == 2 && p.is(api.Assigned) && !p.is(api.ContentFreed|api.Stored) && p.Type.Base != api.Func
		report := p.Type.Pointers == 1 && p.Type.Base == api.Struct && !p.Type.Const && in.record(p.Type.Name) != nil && p.is(api.Written) &&
			(p.words.has(errorName) || split(p.Type.Name).has(errorName) || in.isPlain(p.Type) && !p.is(api.Stored) && !f.words.has(setting))
		if (scalar || pointer || report) && !p.is(api.Indexed) && (!pointer || !p.is(api.Filled) || p.Type.HasScalarBase() || p.Type.Base == api.Void) {
			p.Kind = Out
		}
	}
}

// unsizedBlock: plain memory without a length is taken to be small, unless an object could
// hold the dimensions that decide its size.
func (in *inference) unsizedBlock(f *Function) {
	counted := slices.ContainsFunc(f.Params, func(p Param) bool { return isInteger(p.Type) && p.words.has(countName) && p.Kind == "" })
	for _, p := range open(f.Params) {
		if !p.Type.Const && f.Param(Bytes, Text) != nil {
			continue // it may need room in proportion to that input
		}
		if p.Type.Pointers == 1 && p.Type.Base != api.Void && in.isPlain(p.Type) && !p.is(api.Freed|api.Format) && !p.words.has(insideName) && !p.words.has(endName) &&
			(len(f.Takes()) == 0 || counted || p.words.has(hidesNoLength) && p.Type.Const) {
			p.Kind = Block
		}
	}
}

// optionalPointer: what is left may be left out, if the function checks for that.
func (in *inference) optionalPointer(f *Function) {
	for i, p := range open(f.Params) {
		if p.Type.Pointers == 0 || p.Type.Name == "__va_list_tag" {
			continue
		}
		// A function mostly checks its data for null only to refuse it.
		isData := p.words.has(dataName) || f.Param(New) != nil && (p.Type.Base != api.Struct || !p.Type.Const) && !p.words.has(errorName)
		if isData && !slices.Contains(in.passed(f, i), "NULL") {
			continue
		}
		if p.mayBeNull() && (i > 0 || len(f.Params) > 1 || f.Role == Create) && (p.facts.Uses != 0 || p.Type.Const && !p.Type.IsBytes() || p.Type.Base == api.Void && !p.Type.Const || slices.Contains(in.passed(f, i), "NULL")) {
			p.Kind = Null
		}
	}
}

var versionName = vocabulary(`ver version`)

// headerVersion: a string that tells the library which header the caller was built with.
func (in *inference) headerVersion(f *Function) {
	for i, p := range open(f.Params) {
		if !isCharacters(p.Type) || !p.Type.Const || !p.words.has(versionName) || f.Role != Create {
			continue
		}
		for _, m := range in.index.Macros {
			if in.isStringMacro(m.Name) && split(m.Name).has(versionName) && (p.Values == nil || slices.Contains(in.passed(f, i), m.Name)) {
				p.Kind, p.Values = Choice, []string{m.Name}
			}
		}
	}
}

// usualText: options that are strings get the ones that the project passes.
func (in *inference) usualText(f *Function) {
	const maxValues = 16
	for i := range f.Params {
		p := &f.Params[i]
		if p.Kind != Text || f.Role != Create && f.Role != Configure {
			continue
		}
		passed := slices.DeleteFunc(slices.Clone(in.passed(f, i)), func(value string) bool {
			return value != "NULL" && value[0] != '"' && !in.isStringMacro(value) || value == "NULL" && !p.mayBeNull()
		})
		switch {
		case f.Parses && f.Input() == p && len(in.With(Create, f.Object)) > 1:
		case f.Role == Create && !in.IsMachine(f.Object) && !f.Parses:
		default:
			if at := slices.Index(passed, "NULL"); at > 0 {
				passed[0], passed[at] = passed[at], passed[0]
			} else if at < 0 && p.is(api.NullChecked) && p.mayBeNull() && !f.Parses {
				passed = slices.Insert(passed, 0, "NULL")
			}
			if len(passed) == 1 && passed[0] == "NULL" {
				passed = append(passed, `""`)
			}
			if len(passed) > 0 {
				p.Values = passed[:min(len(passed), maxValues)]
			}
		}
	}
}

func (in *inference) isStringMacro(name string) bool {
	return slices.ContainsFunc(in.index.Macros, func(m api.Macro) bool { return m.Name == name && m.Params == nil && m.Body[0] == '"' })
}
