package experiment

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/ianlancetaylor/demangle"

	"harrow/internal/crash/sanitizer"
	"harrow/internal/library/api"
	"harrow/internal/usage/contract"
	"harrow/internal/usage/trace"
)

// surface is what the headers, the library's code and the contract say of the calls in a trace.
type surface struct {
	index   *api.Index
	model   *contract.Model
	symbols []string             // of the public functions, as the tracer's table has them
	public  map[string]*function // by identity
	defined map[string]bool      // likewise
}

// function is a public function.
type function struct {
	*contract.Function
	declared *api.Function
	place    int // among the symbols
}

// identity is equal for the several symbols of one constructor or destructor.
func identity(symbol string) string { return demangle.Filter(symbol) }

func newSurface(index *api.Index, model *contract.Model) *surface {
	s := &surface{index: index, model: model, public: map[string]*function{}, defined: map[string]bool{}}
	for _, d := range index.Definitions {
		s.defined[identity(d.Symbol)] = true
	}
	for i := range index.Functions {
		declared := &index.Functions[i]
		if f := model.Function(declared.ID); f != nil && len(f.Params) == len(declared.Params) && trace.Linkable(declared.Symbol) {
			s.public[identity(declared.Symbol)] = &function{f, declared, len(s.symbols)}
			s.symbols = append(s.symbols, declared.Symbol)
		}
	}
	return s
}

func (s *surface) defines(symbol string) bool {
	return s.defined[identity(symbol)] || s.public[identity(symbol)] != nil
}

// function returns what is known of a call's function. It is blank, with the role Use, for one that is not public.
func (s *surface) function(c *trace.Call) *function {
	if f := s.public[identity(c.Symbol)]; f != nil && !c.Callback {
		return f
	}
	return &function{Function: &contract.Function{Role: contract.Use}, declared: &api.Function{}}
}

func (f *function) isPublic() bool { return f.ID != "" }

// hasDimensions reports whether it takes several free numbers, which together may decide how much room it needs.
func (f *function) hasDimensions() bool {
	return len(slices.DeleteFunc(slices.Clone(f.Params), func(p contract.Param) bool { return p.Kind != contract.Number })) > 1
}

// name is what stacks call a call's function. It is empty for no call, and so for the harness.
func name(c *trace.Call) string {
	if c == nil {
		return ""
	}
	return sanitizer.Name(c.Symbol)
}

// param is a parameter, with what the library's code does to it.
type param struct {
	contract.Param
	uses        api.Use
	nullDefault bool
}

// param returns the parameter that an argument is passed as. It is blank if the compiler has split or joined arguments.
func (s *surface) param(c *trace.Call, argument int) param {
	f, count := s.function(c), len(c.Arguments)
	if at := slices.IndexFunc(c.Arguments, func(v trace.Value) bool { return v.Kind == trace.ResultRoom }); at == argument {
		return param{}
	} else if at >= 0 {
		argument, count = argument-1, count-1
	}
	if f.Form == api.Constructor {
		argument, count = argument-1, count-1
	}
	if argument < 0 || argument >= len(f.Params) || count != len(f.Params) && !f.declared.Variadic {
		return param{}
	}
	declared := f.declared.Params[argument]
	return param{f.Params[argument], declared.Facts.Uses, declared.NullDefault}
}

// element returns the size of what the parameter points to, or 0 if that is not known.
func (p param) element() uint64 {
	switch {
	case p.Type.Pointers > 1:
		return 8
	case p.Type.IsBytes() || p.Type.Spelling == "":
		return 1
	case p.Type.Base == api.Real:
		return map[string]uint64{"float": 4, "double": 8}[p.Type.Name]
	}
	return uint64(p.Type.Bits / 8)
}

// isFree reports whether it is a number that stands for nothing else, as far as the contract knows.
func (p param) isFree() bool {
	return p.Kind == contract.Number || p.Kind == "" && p.Type.Base == api.Integer
}

// number reads an argument as the parameter's type has it.
func (p param) number(bits uint64) int64 {
	if p.Type.Unsigned && 0 < p.Type.Bits && p.Type.Bits < 64 {
		return int64(bits & (1<<p.Type.Bits - 1))
	}
	return int64(bits)
}

// releases reports whether a call is there to end an argument's life, going by the contract and the language.
func (s *surface) releases(c *trace.Call, argument int) bool {
	if argument < 0 {
		return false
	}
	f, p := s.function(c), s.param(c, argument)
	frees := func(g *contract.Function) bool {
		return g.Result.Release == f.Name || slices.ContainsFunc(g.Params, func(q contract.Param) bool { return q.Release == f.Name })
	}
	return strings.Contains(name(c), "::~") || f.Role == contract.Destroy && p.Object == f.Object ||
		f.isPublic() && len(f.Params) <= 2 && slices.ContainsFunc(s.model.Functions, frees)
}

// failed reports whether a call that has ended says that it did not work.
func (s *surface) failed(c *trace.Call) bool {
	if c.End != trace.Returned {
		return c.End == trace.Unwound
	}
	result := s.function(c).Result
	if result.Type.IsScalar() && result.Type.Unsigned && result.Type.Bits == 64 && result.Success == "" { // no size is that large
		const lastCode = -4096
		return lastCode <= int64(c.Result.Bits) && int64(c.Result.Bits) < 0
	}
	comparison, operand, _ := strings.Cut(result.Success, " ")
	against, known := s.constant(operand)
	order := cmp.Compare(int64(c.Result.Bits), against)
	return known && map[string]bool{"==": order != 0, "!=": order == 0, ">=": order < 0, ">": order <= 0}[comparison]
}

func (s *surface) constant(text string) (int64, bool) {
	if n, err := strconv.ParseInt(text, 0, 64); err == nil || text == "NULL" {
		return n, true
	}
	for _, enum := range s.index.Enums {
		if i := slices.IndexFunc(enum.Values, func(c api.Constant) bool { return c.Name == text }); i >= 0 {
			return enum.Values[i].Value, true
		}
	}
	if i := slices.IndexFunc(s.index.Macros, func(m api.Macro) bool { return m.Name == text && m.Value != nil }); i >= 0 {
		return *s.index.Macros[i].Value, true
	}
	return 0, false
}

// definition returns the library's function that a frame runs, or nil.
func (s *surface) definition(frame sanitizer.Frame) *api.Definition {
	return s.index.Definitions.At(frame.File, frame.Line)
}

// advances reports whether a call moves a reader or a writer on.
func (s *surface) advances(c *trace.Call) bool {
	f := s.function(c)
	return slices.Contains([]contract.Role{contract.Feed, contract.Drive, contract.Pull, contract.Step}, f.Role) || f.isPublic() && s.model.Advances(f.Function)
}
