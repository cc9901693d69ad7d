package contract

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"harrow/internal/library/api"
)

// describe finds how an object is spelled and named, and what its fields are for.
func (in *inference) describe(o *Object) {
	spellings, names := map[string]int{}, map[string]int{}
	note := func(t api.Type, weight int) {
		if t.Pointers == 1 && !t.Const {
			spellings[strings.TrimSpace(strings.TrimSuffix(strings.TrimPrefix(t.Spelling, "const "), "const"))] += weight
		}
	}
	for _, f := range in.Functions {
		if objectName(f.Result.Type) == o.Name {
			note(f.Result.Type, len(in.Functions)) // those of parameters may be restrict
		}
		for _, p := range f.Params {
			if objectName(p.Type) == o.Name {
				if note(p.Type, 1); len(p.words) > 2 && p.Name != "this" {
					names[p.Name]++
				}
			}
		}
	}
	o.Pointer = cmp.Or(o.Pointer, commonest(spellings), "struct "+o.Name+" *")
	o.Variable = cmp.Or(commonest(names), strings.ReplaceAll(string(split(o.Name)), " ", "_")+"_object")
	o.Stream = in.stream(o.Name)
	o.EndField, o.EndValue = in.endMarker(o.Name)
	o.Jump = in.jumpMacro(o.Name)
	if r := in.record(o.Name); r != nil && o.InPlace > 0 {
		in.describeFields(o, paramsOf(r.Fields))
	}
}

// describeFields finds those that are the caller's to set, which only the project's examples show.
func (in *inference) describeFields(o *Object, fields []Param) {
	for _, field := range fields {
		field.Kind, field.Values = Choice, in.withNeighbours(in.index.Usage.Settings[field.Name])
		if isVersionMark(&field) {
			field.Values, o.Version = field.facts.Constants, &field
		} else if len(field.Values) > 1 && field.Type.IsScalar() && !field.Type.Const {
			o.Settings = append(o.Settings, field)
		}
	}
}

func commonest(counts map[string]int) string {
	best := ""
	for _, key := range slices.Sorted(maps.Keys(counts)) {
		if counts[key] > counts[best] {
			best = key
		}
	}
	return best
}

// stream finds a pointer and a length for input, and the same for output.
func (in *inference) stream(name string) *Stream {
	r := in.record(name)
	if r == nil {
		return nil
	}
	var s Stream
	for i := 1; i < len(r.Fields); i++ {
		pointer, size := r.Fields[i-1], r.Fields[i]
		switch {
		case !pointer.Type.IsBytes() || pointer.Type.Array || !size.Type.IsScalar() || !split(size.Name).has(lengthName):
		case split(pointer.Name).has(inputName):
			s.In, s.InSize = pointer.Name, size.Name
		case split(pointer.Name).has(outputName):
			s.Out, s.OutSize = pointer.Name, size.Name
		}
	}
	if s.In == "" || s.Out == "" {
		return nil
	}
	return &s
}

var endOfInput = vocabulary(`(stream|input|file)\send end\sof\s(stream|input|file) eof eos`)

func (in *inference) endMarker(name string) (field, value string) {
	if r := in.record(name); r != nil {
		for _, field := range r.Fields {
			for _, value := range in.enumerators(field.Type) {
				if split(value).has(endOfInput) {
					return field.Name, value
				}
			}
		}
	}
	return "", ""
}

// jumpMacro finds the macro around a function that returns an object's jmp_buf.
func (in *inference) jumpMacro(name string) string {
	for _, f := range in.Functions {
		if f.Result.Type.Name != "jmp_buf" || f.Object != name {
			continue
		}
		for _, m := range in.index.Macros {
			if len(m.Params) == 1 && strings.Contains(m.Body, f.Name+"(") {
				return m.Name
			}
		}
	}
	return ""
}
