package synth

import (
	"fmt"
	"slices"
	"strings"

	"harrow/internal/library/api"
	"harrow/internal/usage/contract"
	"harrow/internal/usage/layout"
)

// call is one call being written.
type call struct {
	g     *generator
	f     *contract.Function
	input string // the span that its input is; empty lets the fuzzer choose
	plain bool   // it has no choices to go by

	next    int             // the first byte of arg that nothing uses yet
	size    int             // of arg
	free    string          // the parameter at hand, if its number is left to the fuzzer
	numbers []layout.Number // which bytes of arg those got
	locals  []string
	needs   []string // conditions without which it is skipped
	before  code
	after   code
	gave    code // what follows if the library took its arguments

	given  map[string]string          // objects that are not in the harness's variables
	fixed  map[*contract.Param]string // arguments that are settled already
	passed map[*contract.Param]string // the variables that objects came from
	spans  map[string]string          // by the name of a buffer parameter
	passOn string                     // the span of output that later calls get to read
	made   string                     // the local that receives a new object
}

func (g *generator) newCall(f *contract.Function, input string) *call {
	return &call{
		g: g, f: f, input: input, next: 1, size: slotSize,
		given: map[string]string{}, fixed: map[*contract.Param]string{}, passed: map[*contract.Param]string{}, spans: map[string]string{},
	}
}

// take reserves bytes of choices. A call with too many parameters uses some twice.
func (c *call) take(count int) int {
	if c.next+count > c.size {
		c.next = 1
	}
	if c.free != "" {
		c.numbers = append(c.numbers, layout.Number{Param: c.free, At: c.next - 1, Size: count})
	}
	c.next += count
	return c.next - count
}

func (c *call) bytes(count int) string {
	if c.plain {
		return fmt.Sprintf("(const uint8_t *)zeroed(%d)", count)
	}
	return offset("arg", c.take(count))
}

func (c *call) byte() string {
	if c.plain {
		return "0"
	}
	return fmt.Sprintf("arg[%d]", c.take(1))
}

func (c *call) bit() string {
	if c.plain || c.input != "" {
		return "0"
	}
	return c.byte() + " & 1"
}

var reserved = strings.Fields("arg choices payload noted made object owned rest piece last failed i close free new delete class this template operator private public")

// local names a variable after a parameter.
func (c *call) local(name string) string {
	name = snake(name)
	for name == "" || slices.Contains(c.locals, name) || slices.Contains(reserved, name) || c.g.Function(name) != nil || name[0] <= '9' {
		name = "my_" + name
	}
	c.locals = append(c.locals, name)
	return name
}

func (c *call) require(condition string) {
	if !slices.Contains(c.needs, condition) {
		c.needs = append(c.needs, condition)
	}
}

// invoke returns the call as an expression.
func (c *call) invoke() string {
	for i := range c.f.Params { // a length may come before its buffer
		if p := &c.f.Params[i]; p.Kind == contract.Bytes || p.Kind == contract.Output {
			c.declareSpan(p)
		}
	}
	arguments := make([]string, len(c.f.Params))
	for i := range c.f.Params {
		p := &c.f.Params[i]
		if arguments[i] = c.fixed[p]; arguments[i] == "" {
			arguments[i] = c.argument(p)
		}
	}
	if c.f.Shadowed {
		return "(" + c.f.Name + ")(" + strings.Join(arguments, ", ") + ")"
	}
	return c.f.Name + "(" + strings.Join(arguments, ", ") + ")"
}

// succeeded turns a call into a condition. It is empty if the result does not tell.
func (c *call) succeeded(invocation string) string {
	switch success := c.f.Result.Success; success {
	case "":
		return ""
	case "!= 0", "!= NULL":
		return invocation
	default:
		return invocation + " " + success
	}
}

func (c *call) failed(invocation string) string {
	operator, value, _ := strings.Cut(c.f.Result.Success, " ")
	if operator == "!=" {
		return "!" + invocation
	}
	return invocation + " " + map[string]string{"==": "!=", ">=": "<"}[operator] + " " + value
}

// discard makes a statement of a call whose result is of no further use.
func (c *call) discard(invocation string) string {
	switch r := c.f.Result; {
	case r.Release != "":
		return r.Release + "(" + invocation + ");"
	case r.Type.Pointers > 0 || r.Type.IsScalar() && r.Type.Base != api.Enumerated:
		return "NOTE(" + invocation + ");"
	case r.Type.Base == api.Enumerated:
		return "NOTE((int)" + invocation + ");"
	}
	return invocation + ";"
}

// statements makes the call and deals with its result. onFailure runs if the result says so.
func (c *call) statements(onFailure ...string) code { return c.result(c.invoke(), onFailure...) }

func (c *call) result(invocation string, onFailure ...string) code {
	result := c.f.Result
	var onSuccess code
	for i := range c.f.Params {
		if p := &c.f.Params[i]; p.IsTaken() && c.passed[p] != "" {
			gone := code{fmt.Sprintf("hand_over(%s, %s);", map[bool]string{true: "owned_memory", false: "owned_objects"}[p.Kind == contract.File], c.passed[p])}
			if p.Kind == contract.Handle {
				gone.add("%s = NULL;", c.passed[p])
			}
			if p.Transfer == contract.Taken || result.Success == "" {
				c.gave = append(c.gave, gone...)
			} else {
				onSuccess = append(onSuccess, gone...)
			}
		}
	}
	if c.made != "" {
		onSuccess = append(onSuccess, c.keep(c.f.Gives(), c.made))
	}
	var lines code
	if result.Ownership == contract.Owned && result.Object != "" {
		if len(c.gave)+len(onSuccess) == 0 {
			return append(code{c.keep(result.Object, invocation)}, c.forgotten()...)
		}
		lines.add("%s = %s;", declare(c.g.Object(result.Object).Pointer, "made"), invocation)
		if lines = append(lines, c.gave...); len(onSuccess) > 0 {
			lines.when("made", onSuccess...)
		}
		return slices.Concat(lines, c.forgotten(), code{c.keep(result.Object, "made")})
	}
	switch tells := result.Success != "" && result.Ownership == ""; {
	case result.Ownership == contract.Borrowed && result.Object != "" && !c.f.Frees && len(onSuccess) == 0:
		lines.add("%s", c.lend(result.Object, invocation))
	case result.Success != "" && result.Release == "" && len(onSuccess) > 0:
		lines.when(c.succeeded(invocation), onSuccess...)
		if len(onFailure) > 0 {
			lines.add("else %s", onFailure[0])
		}
	case tells && len(onFailure) > 0:
		lines.when(c.failed(invocation), onFailure...)
	default:
		lines = append(code{c.discard(invocation)}, onSuccess...)
	}
	return slices.Concat(lines, c.gave, c.forgotten())
}

func (c *call) forgotten() code {
	if !c.f.Frees || c.f.Role != contract.Use && c.f.Role != contract.Step && c.f.Role != contract.Create {
		return nil
	}
	return c.g.forgetParts()
}

// finish puts what the arguments need around the statements.
func (c *call) finish(statements ...string) code {
	c.g.numbers[place{c.f.ID, c.input != ""}] = c.numbers
	var lines code
	if len(c.needs) > 0 && len(c.before)+len(statements)+len(c.after) == 1 && !strings.HasPrefix(statements[0], "if") {
		lines.when(strings.Join(c.needs, " && "), statements...)
		return lines
	}
	if len(c.needs) > 0 {
		missing := make([]string, len(c.needs))
		for i, condition := range c.needs {
			missing[i] = strings.TrimPrefix("!"+condition, "!!")
		}
		lines.when(strings.Join(missing, " || "), "return;")
	}
	if c.passOn != "" {
		c.after.add("pass_on(%s, %s);", c.passOn, c.bytes(2))
	}
	return slices.Concat(lines, c.before, statements, c.after)
}

// slotCall writes a call that the input lists.
func (g *generator) slotCall(f *contract.Function) code {
	if g.isChild(f) {
		return g.child(f)
	}
	c := g.newCall(f, "")
	var onFailure code
	writes := g.isSink(f.Object) || f.Object == g.root && g.side == contract.Writer
	switch {
	case f.Role == contract.Step && g.hasStage(contract.Drive, f.Object):
		c.require(g.stepping())
		onFailure.add("%s = 0;", g.stepping())
	case f.Role == contract.Use && f.Changes && writes && f.Result.Type.Pointers == 0:
		onFailure.add("%s = NULL;", g.main(f.Object)) // a writer that has failed is only fit to be destroyed
	}
	c.order()
	return c.finish(c.statements(onFailure...)...)
}

func (g *generator) stepping() string { return g.variable("int", "stepping", "0") }

// order keeps a call from coming too early, or twice.
func (c *call) order() {
	called := func(id string) string { return c.g.variable("int", "called_"+snake(id), "0") }
	var earlier []string
	for _, id := range c.f.After {
		earlier = append(earlier, called(id))
	}
	if len(earlier) == 1 {
		c.require(earlier[0])
	} else if len(earlier) > 1 {
		c.require("(" + strings.Join(earlier, " || ") + ")")
	}
	if c.f.Once && c.f.Role == contract.Create { // whichever makes it
		c.require("!" + called("create "+c.f.Object))
		c.after.add("%s = 1;", called("create "+c.f.Object))
	} else if c.f.Once {
		c.require("!" + called(c.f.ID))
	}
	if c.f.Once && c.f.Role != contract.Create || slices.ContainsFunc(c.g.calls, func(f *contract.Function) bool { return slices.Contains(f.After, c.f.ID) }) {
		c.after.add("%s = 1;", called(c.f.ID))
	}
	c.balance()
}

// balance counts what is open, so that nothing is closed too often.
func (c *call) balance() {
	depth := func(opener string) string { return c.g.variable("int", noun(opener)+"_depth", "0") }
	if c.f.Closes != "" {
		c.require(depth(c.f.Closes))
		c.before.add("%s--;", depth(c.f.Closes))
	} else if slices.ContainsFunc(c.g.calls, func(f *contract.Function) bool { return f.Closes == c.f.Name }) {
		c.after.add("%s++;", depth(c.f.Name))
	}
}
