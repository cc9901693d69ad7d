package contract

import (
	"slices"
	"strings"

	"harrow/internal/library/api"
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
		return field.Type.Reference || field.Type.Pointers > 0 && (!field.Type.Array || field.Type.Pointers > 1) || field.Type.Name == t.Name ||
			field.Type.Base != api.Enumerated && field.Type.Base != api.Bool && !in.isPlain(field.Type)
	})
}

// buffer gives a measured pointer its kind. Elements that a harness cannot make up leave it empty.
func (in *inference) buffer(f *Function, p *Param) {
	switch {
	case p.Type.Pointers != 1 || !in.isPlain(p.Type):
		p.Kind = Null
	case !p.Type.Const && (f.writesTo(p) || f.Param(Bytes) != nil && f.Param(Bytes).Type.IsBytes() && f.Param(Bytes).Type.Const || p.words.has(errorName) || f.Object != "" && f.words.has(getting) ||
		f.words.has(writing) && slices.ContainsFunc(f.Params, func(q Param) bool { return q.Kind == Handle && (q.Type.Const || !q.is(api.Written)) }) ||
		f.Role != Create && f.words.has(reading) && f.Object != "" && p.is(api.Written) || f.words.has(setting) && f.words.has(writing)):
		p.Kind = Output
	default:
		p.Kind = Bytes
	}
}

// writesTo reports whether a parameter is named as f's result, as `encoded` is in a function that encodes.
func (f *Function) writesTo(p *Param) bool {
	return p.words.has(outputName) || slices.ContainsFunc(strings.Fields(string(f.words)), func(verb string) bool {
		return p.words == words(strings.TrimSuffix(verb, "e")+"ed")
	})
}

// context: untyped memory that the library only hands back to callbacks.
func (in *inference) context(f *Function) {
	for i, p := range open(f.Params) {
		if i > 0 && f.Params[i-1].Type.Base == api.Func && p.Type.Spelling == "void *" && p.facts.Uses == api.Stored|api.AllocationSize {
			p.Kind = Null // that of an allocator
		}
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
		if !p.Type.Const && (p.is(api.Written) && !inPlace || !p.is(api.CString) && !inPlace && (!f.words.has(parsing) || f.writesTo(p) || f.Param(Bytes) != nil)) {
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
		if p.mayBeNull() && (i > 0 || len(f.Params) > 1 || f.Role == Create) && (p.facts.Uses != 0 || p.Type.Const && !p.Type.IsBytes() && (p.Type.Pointers > 1 || !p.Type.HasScalarBase()) || p.Type.Base == api.Void && !p.Type.Const || slices.Contains(in.passed(f, i), "NULL")) {
			p.Kind = Null
		}
	}
}

// ampleRoom: plain memory that is left gets far more room than a small input asks for. Only the
// library knows how much it takes, so a fault inside that room cannot be seen, and none is made up.
func (in *inference) ampleRoom(f *Function) {
	for _, p := range open(f.Params) {
		t := p.Type
		data := t.HasScalarBase() || t.Base == api.Void && len(t.Aliases) == 0 && (p.words.has(dataName) || p.words.has(outputName) || p.is(api.Indexed))
		switch {
		case f.CXX || !data || t.Reference || p.is(api.Freed|api.ContentFreed|api.Filled|api.Format|api.StoredGlobally) || p.words.has(insideName) || p.words.has(endName):
		case t.Pointers == 1:
			p.Kind = Ample
		case t.Pointers == 2 && t.HasScalarBase() && t.Name != "char" && !p.is(api.Assigned):
			p.Kind = Rows
		}
	}
	// Beside such room, more of its type may be left out only for some formats.
	if room := f.Param(Ample); room != nil && room.Type.Base == api.Void && f.Param(Source, Sink, Callback) == nil {
		for i := range f.Params {
			if p := &f.Params[i]; p.Kind == Null && p.Type.Spelling == room.Type.Spelling && p.is(api.NullChecked) && !p.is(api.Freed|api.StoredGlobally) {
				p.Kind = Ample
			}
		}
	}
}
