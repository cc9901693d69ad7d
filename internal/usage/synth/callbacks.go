package synth

import (
	"harrow/internal/base/ctext"
	"harrow/internal/library/api"
	"harrow/internal/usage/contract"
	"harrow/internal/usage/prog"
)

// callback adds a routine that supplies the input, or reads what it is shown.
func (c *call) callback(p *contract.Param) prog.Value {
	inner, result := c.g.plainCall(c.f), p.Type.Signature.Result
	r, params := prog.Routine{Name: p.Name, Result: prog.Type{Spelling: c.g.short(result.Spelling)}}, map[string]prog.Value{}
	if len(p.Type.Aliases) > 0 {
		r.Name = api.Unqualified(p.Type.Aliases[0])
	}
	for _, q := range p.Params {
		params[q.Name] = prog.Var(inner.name(q.Name))
		r.Params = append(r.Params, prog.Variable{Name: params[q.Name].Name, Type: prog.Type{Spelling: c.g.short(q.Type.Spelling)}})
	}
	count := prog.Int(0) // of the bytes handled
	for _, q := range p.Params {
		switch given := params[q.Name]; {
		case q.Kind == contract.Length && p.Kind == contract.Source && p.Raise != "":
			raise := c.g.apply(p.Raise, params[p.Params[0].Name], prog.Value{Op: prog.OpLiteral, Data: []byte("end of input")})
			r.Steps = append(r.Steps, prog.When(prog.Make(prog.OpLess, prog.Make(prog.OpRead, params[q.Of], given), given), prog.Eval(raise)))
		case q.Kind == contract.Length && p.Kind == contract.Source:
			count = prog.Make(prog.OpRead, params[q.Of], given)
		case q.Kind == contract.Length:
			r.Steps, count = append(r.Steps, prog.Eval(prog.Make(prog.OpTouch, params[q.Of], given))), given
		case q.Kind == contract.Text:
			r.Steps = append(r.Steps, prog.Eval(prog.Make(prog.OpTouch, given)))
		case q.Kind == contract.Out && p.Kind != contract.Callback:
			r.Steps, count = append(r.Steps, store(given, "", "", prog.Type{}, count)), prog.Int(0)
		case q.Release != "" && c.f != c.g.Function(q.Release):
			r.Steps = append(r.Steps, inner.releaseGiven(q, given)...)
		}
	}
	if p.Kind == contract.Source {
		c.before = append(c.before, prog.Eval(prog.Make(prog.OpSupply, prog.Make(prog.OpFile, c.content(p)))))
	}
	if count.Op == prog.OpRead && (result.Spelling == "void" || len(p.Values) > 0) {
		r.Steps = append(r.Steps, prog.Eval(count))
	}
	if len(p.Values) > 0 {
		count = prog.Constant(c.g.short(p.Values[0]), r.Result)
	}
	if result.Spelling != "void" {
		r.Steps = append(r.Steps, prog.Step{Action: prog.Leave, Value: count})
	}
	r.Name = "on_" + ctext.Snake(r.Name)
	return prog.Named(prog.OpCallback, c.g.define(&c.g.grammar.Routines, r))
}

// releaseGiven frees an object that a callback has been made the owner of.
func (c *call) releaseGiven(p contract.Param, object prog.Value) []prog.Step {
	destructor := c.g.Function(p.Release)
	if destructor == nil || destructor.Obstacle() != "" {
		return nil
	}
	release := c.follower(destructor)
	release.given[destructor.Object] = object
	return release.regardless()
}
