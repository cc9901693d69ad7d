package synth

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"harrow/internal/usage/contract"
)

// callback defines a function that supplies the input, or reads what it is shown.
func (c *call) callback(p *contract.Param) string {
	inner := c.g.newCall(c.f, "")
	names, parameters := map[string]string{}, make([]string, len(p.Params))
	for i, q := range p.Params {
		names[q.Name] = inner.local(q.Name)
		parameters[i] = declare(q.Type.Spelling, names[q.Name])
	}
	var body code
	count := "0" // of the bytes handled
	for _, q := range p.Params {
		switch name := names[q.Name]; {
		case q.Kind == contract.Length && p.Kind == contract.Source && p.Raise != "":
			body.add(`if (read_input(%s, %s) < (size_t)%[2]s) %s(%s, "end of input");`, names[q.Of], name, p.Raise, names[p.Params[0].Name])
		case q.Kind == contract.Length && p.Kind == contract.Source:
			count = fmt.Sprintf("read_input(%s, %s)", names[q.Of], name)
		case q.Kind == contract.Length:
			body.add("touch_bytes(%s, %s);", names[q.Of], name)
			count = name
		case q.Kind == contract.Text:
			body.add("touch_text(%s);", name)
		case q.Kind == contract.Out && p.Kind != contract.Callback:
			body.add("*%s = %s;", name, count)
			count = "0"
		case q.Release != "" && c.f != c.g.Function(q.Release):
			body = append(body, c.g.releaseGiven(q, name)...)
		}
	}
	result := p.Type.Signature.Result.Spelling
	if p.Kind == contract.Source {
		c.before.add("unread_input = %s;", c.content(p))
		if strings.HasPrefix(count, "read_input") && (result == "void" || len(p.Values) > 0) {
			body.add("%s;", count)
		}
	}
	if result != "void" {
		body.add("return %s;", append(slices.Clone(p.Values), count)[0])
	}
	name := p.Name
	if len(p.Type.Aliases) > 0 {
		name = p.Type.Aliases[0]
	}
	signature := declare(result, placeholder) + "(" + cmp.Or(strings.Join(parameters, ", "), "void") + ")"
	return c.g.define("on_"+snake(name), function(signature, body))
}

// releaseGiven frees an object that a callback has been made the owner of.
func (g *generator) releaseGiven(p contract.Param, name string) code {
	destructor := g.Function(p.Release)
	if destructor == nil || destructor.Obstacle() != "" {
		return nil
	}
	c := g.newCall(destructor, "")
	c.plain, c.given[destructor.Object] = true, name
	return code{c.invoke() + ";"}
}
