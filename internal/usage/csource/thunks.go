package csource

import (
	"cmp"
	"fmt"

	"harrow/internal/usage/prog"
)

// Thunks prints the file through which an executor evaluates values. Each case has one step, whose
// value's operands are left out: the thunk of that number takes them as words, and gives back a word
// and whether the call worked. A span travels as its address.
func Thunks(lib *prog.Library, cases []prog.Case) (Source, error) {
	p, f := newPrinter(&prog.Grammar{Program: prog.Program{Library: lib}}), &file{}
	p.cells, p.reserved["in"], p.reserved["out"] = true, true, true
	p.needRuntime()
	p.define("apply", func() {
		var labels []node
		for i, c := range cases {
			labels = append(labels, p.label(&cases[i], "break;", func() { p.thunk(c.Steps[0].Value) }))
		}
		dispatch := node{kind: section, text: "switch (thunk)", body: labels}
		p.add(node{kind: section, text: "static void apply(int thunk, const uint64_t *in, uint64_t *out)", body: []node{dispatch}})
	})
	about := page{Linkage: p.linkage()}
	p.framed(f, "thunks", about)
	p.includes(f)
	p.framed(f, "cells", about)
	p.body(f)
	f.gap()
	p.framed(f, "exports", about)
	return p.finish(f)
}

// Operands returns the types in which a thunk takes the operands of a value.
func Operands(lib *prog.Library, v prog.Value) (types []prog.Type) {
	pointer := prog.Type{Spelling: v.Of, Class: prog.Pointer}
	switch v.Op {
	case prog.OpCall:
		for _, param := range lib.Function(v.Name).Params {
			types = append(types, param.Type.Held())
		}
		return types
	case prog.OpField, prog.OpAs, prog.OpJump:
		return []prog.Type{pointer}
	case prog.OpStore:
		if v.Type.Spelling == "" && v.Type.Class == prog.Pointer {
			return []prog.Type{pointer, blockType}
		}
		return []prog.Type{pointer, {Spelling: cmp.Or(v.Type.Spelling, "size_t"), Class: v.Type.Class}}
	case prog.OpRelease, prog.OpRows:
		return []prog.Type{blockType}
	case prog.OpSupply:
		return []prog.Type{fileType}
	case prog.OpRoom:
		return []prog.Type{sizeType}
	case prog.OpPiece:
		return []prog.Type{spanType, sizeType, sizeType}
	case prog.OpPassOn:
		return []prog.Type{spanType, spanType, sizeType, sizeType}
	case prog.OpConstant, prog.OpCallback, prog.OpNew, prog.OpOutFile, prog.OpOutStream:
		return nil
	default:
		return []prog.Type{spanType}
	}
}

func (p *printer) thunk(v prog.Value) {
	v.Args = nil
	for i, t := range Operands(p.Library, v) {
		name, word := fmt.Sprint("operand", i), expr{text: fmt.Sprintf("in[%d]", i)}
		switch v.Args = append(v.Args, prog.Var(name)); t.Class {
		case prog.Span:
			p.scope[name] = expr{text: "(*(" + p.need("byte_span") + " *)" + word.text + ")", typ: t}
			continue
		case prog.Real:
			word = p.helped("real_in", realType, word)
		default:
		}
		p.declare("__typeof__(%s) %s = %s;", t.Spelling, name, cast(t, word).text)
		p.scope[name] = expr{text: name, typ: t}
	}
	var result expr
	switch v.Op {
	case prog.OpCall:
		f, s := p.Function(v.Name), prog.Step{Value: v, Then: []prog.Step{prog.Set("worked", prog.Int(1))}}
		if f.Free == "" && f.Result.Class != prog.Void && f.Result.Class != prog.Opaque {
			s.Name = "result"
		}
		p.scope["worked"] = expr{text: "out[1]"}
		if p.callStep(s); s.Name == "" {
			return
		}
		result = p.scope[s.Name]
	case prog.OpStore, prog.OpRelease, prog.OpSupply, prog.OpPassOn:
		p.effect(v)
		return
	case prog.OpJump:
		result = expr{text: "&" + p.value(v).text, level: prefix}
	case prog.OpAs, prog.OpConstant:
		result = cast(v.Type, p.value(v))
	default:
		result = p.value(v)
	}
	switch result.typ.Class {
	case prog.Real:
		result = p.helped("real_out", sizeType, result)
	case prog.Span:
		result = p.helped("span_out", sizeType, result)
	default:
	}
	p.say("out[0] = (uint64_t)%s;", result.within(prefix))
}
