package roundtrip

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"harrow/internal/library/api"
	"harrow/internal/usage/contract"
)

// adapter gives a function the one shape that the checks call: it takes `in`, sets `out`, and says whether it worked.
type adapter struct {
	*contract.Function
	Lines   []string // its body
	Destroy string   // the statement that ends the object which a parser has made, as `thing`

	TakesText, GivesText     bool // which ends at the first NUL
	takesObject, makesObject bool
}

// binding is what a function's parameters have become.
type binding struct {
	before, args         []string
	input                *contract.Param
	output               string // the expression of what is written through a parameter
	container            bool   // that is a string or a vector
	release              string // frees it
	takesText, givesText bool
	length               bool // the variable `length` receives its size
}

func isContainer(t api.Type) bool {
	return t.Name == "std::string" || t.Name == "std::string_view" ||
		t.Name == api.Vector && t.Element != nil && t.Element.Pointers == 0 && t.Element.Base == api.Integer && t.Element.Bits == 8
}

func containerOf(t api.Type) string {
	if t.Name == api.Vector {
		return "std::vector<" + t.Element.Spelling + ">"
	}
	return "std::string"
}

// adapt fails for a function that needs more than one input, one place for its output, and plain options.
func adapt(model *contract.Model, f *contract.Function) (a adapter, ok bool) {
	a.Function = f
	if f.Never != "" || f.Form != api.Free || len(f.After) > 0 || f.Role != contract.Use && f.Role != contract.Create {
		return a, false
	}
	var b binding
	for i := range f.Params {
		if !b.bind(f, i) {
			return a, false
		}
	}
	if b.input == nil {
		return a, false
	}
	a.takesObject, a.makesObject = b.input.Kind == contract.Handle, f.Gives() != ""
	call := fmt.Sprintf("%s(%s);", f.Name, strings.Join(b.args, ", "))
	if f.Result.Type.Spelling != "void" {
		call = f.Result.Type.Spelling + " result = " + call
	}
	a.Lines = append(b.before, strings.Replace(call, "* result", "*result", 1))
	var ending []string
	if a.makesObject {
		ending, a.Destroy = b.object(model, f)
	} else {
		ending = b.bytes(f, a.takesObject)
	}
	a.Lines, a.TakesText, a.GivesText = append(a.Lines, ending...), b.takesText, b.givesText
	return a, len(ending) > 0 && (!a.makesObject || !a.takesObject)
}

func (b *binding) bind(f *contract.Function, i int) bool {
	p := &f.Params[i]
	t, arg := p.Type, ""
	cast := "(" + t.Spelling + ")"
	reads := p.Kind == contract.Bytes || p.Kind == contract.Text
	writesBytes := t.IsBytes() && !t.Const && (p.Kind == contract.Output || p.Kind == contract.Block || p.Kind == contract.Ample || b.input != nil && (reads || p.Kind == contract.Out || p.Kind == ""))
	measured := slices.ContainsFunc(f.Params, func(q contract.Param) bool { return q.Kind == contract.Length && q.Of == p.Name })
	switch {
	case p.Kind == contract.Default:
		return true
	case isContainer(t) && reads && b.input == nil && t.Pointers == 0:
		b.before = append(b.before, containerOf(t)+" input(in.data, in.data + in.size);")
		b.input, arg = p, "input"
	case isContainer(t) && p.Kind == contract.Out && b.output == "":
		b.before = append(b.before, containerOf(t)+" output;")
		b.output, b.container, arg = "output", true, strings.Repeat("&", t.Pointers)+"output"
	case writesBytes && b.output == "":
		b.before = append(b.before, "uint8_t *output = room(capacity);")
		b.output, arg = "output", cast+"output"
	case t.IsBytes() && reads && b.input == nil && measured:
		b.input, arg = p, cast+"as_bytes(in)"
	case t.IsBytes() && p.Kind == contract.Text && b.input == nil:
		b.input, b.takesText, arg = p, true, cast+"as_text(in)"
	case p.Kind == contract.Handle && b.input == nil && t.Pointers == 1 && p.Test == nil && !p.IsTaken():
		b.input, arg = p, cast+"in.data"
	case t.Base == api.Integer && t.Bits > 8 && t.Pointers == 1 && !b.length && (p.Kind == contract.Length || p.Kind == contract.Out):
		b.before = append(b.before, strings.TrimSuffix(t.Spelling, "*")+"length = capacity;")
		b.length, arg = true, "&length"
	case p.Kind == contract.Length && t.IsScalar() && t.Bits >= 32:
		if arg = "capacity"; slices.ContainsFunc(f.Params, func(q contract.Param) bool {
			return q.Name == p.Of && (q.Kind == contract.Bytes || q.Kind == contract.Text)
		}) {
			arg = "in.size"
		}
	case t.Pointers == 2 && b.output == "" && (p.Kind == contract.New || p.Kind == contract.Out && p.Release != ""):
		b.before = append(b.before, strings.TrimSuffix(t.Spelling, "*")+"output = NULL;")
		b.output, b.release, arg = "output", p.Release, "&output"
	case p.Kind == contract.Out && t.Pointers > 0:
		arg = cast + "room(4096)"
	case p.Kind == contract.Null:
		arg = "NULL"
	case p.Kind == contract.Choice && len(p.Values) > 0:
		arg = p.Values[0]
	case p.Kind == contract.Flags || p.Kind == contract.Number:
		if arg = cast + "0"; p.Min != nil {
			arg = fmt.Sprint(cast, max(0, *p.Min))
		}
	default:
		return false
	}
	b.args = append(b.args, arg)
	return true
}

// worked spells the test of a result that is a status.
func worked(f *contract.Function) string {
	switch t := f.Result.Type; {
	case t.Spelling == "void":
		return "1"
	case f.Result.Success != "":
		return "result " + f.Result.Success
	case t.Base == api.Bool || t.Pointers > 0:
		return "result"
	case t.IsScalar():
		return "(int)result == 0"
	}
	return "0"
}

// object ends a parser's adapter.
func (b *binding) object(model *contract.Model, f *contract.Function) (lines []string, destroy string) {
	for _, d := range model.With(contract.Destroy, f.Gives()) {
		if len(d.Params) == 1 && d.Params[0].Type.Pointers == 1 && d.Obstacle() == "" && d.Form == api.Free {
			destroy = fmt.Sprintf("%s((%s)thing);", d.Name, d.Params[0].Type.Spelling)
		}
	}
	switch {
	case destroy == "" || !f.Parses:
	case b.output == "" && f.Result.Ownership == contract.Owned && f.Result.Type.Pointers == 1:
		lines = []string{"out->data = (uint8_t *)result;", "return result != NULL;"}
	case b.output != "" && f.Param(contract.New) != nil:
		lines = []string{"out->data = (uint8_t *)output;", "return " + worked(f) + " && output;"}
	}
	return lines, destroy
}

// bytes ends the adapter of a function that writes some. What an object only lends is a part of it, and no print.
func (b *binding) bytes(f *contract.Function, printer bool) []string {
	result := f.Result.Type
	output, test, release := b.output, worked(f), b.release
	switch {
	case b.container:
		return []string{"return " + test + " && give(out, output.data(), output.size());"}
	case output == "" && isContainer(result) && result.Pointers == 0:
		return []string{"return give(out, result.data(), result.size());"}
	case output == "" && result.IsBytes() && (!printer || f.Result.Ownership == contract.Owned):
		output, test, release = "result", "result", f.Result.Release
	case output == "":
		return nil
	}
	var give string
	var lines []string
	counts := result.IsScalar() && result.Base == api.Integer
	switch {
	case b.length:
		give = "give(out, " + output + ", length)"
	case counts && f.Result.Success == "== 0" && !printer: // which is a guess
		lines = []string{
			"static int is_length = -1; /* unless the result is 0 for plain text */",
			fmt.Sprintf(`if (is_length < 0) { span text = {(uint8_t *)"abcd", 4}, any; is_length = 0; is_length = !call_%s(text, &any); }`, identifier(f)),
		}
		give, test, b.givesText = fmt.Sprintf("result == 0 ? give_text(out, %s) : is_length && give(out, %[1]s, result)", output), "1", true
	case counts && !strings.HasPrefix(f.Result.Success, "=="):
		give, test = "give(out, "+output+", result)", cmp.Or(strings.TrimPrefix(test, "(int)result == 0"), "1")
	default:
		give, b.givesText = "give_text(out, "+output+")", true
	}
	lines = append(lines, "int gave = "+strings.TrimPrefix(test+" && ", "1 && ")+give+";")
	if release != "" {
		lines = append(lines, fmt.Sprintf("if (%s) %s(%[1]s);", output, release))
	}
	return append(lines, "return gave;")
}
