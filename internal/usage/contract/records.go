package contract

import (
	"slices"

	"harrow/internal/library/api"
)

var (
	presetName   = vocabulary(`preset defaults? init initiali[sz]e`)
	reservedName = vocabulary(`reserved\w* unused\w* padding pad private internal`)
)

// filledStruct: a public struct that the function reads. It starts from its preset, or from zero
// if it holds no pointer that the harness would have to leave null, and that the library does not expect to be.
func (in *inference) filledStruct(f *Function) {
	for _, p := range open(f.Params) {
		r := in.record(p.Type.Name)
		if r == nil || p.Type.Base != api.Struct || p.Type.Pointers > 1 || r.Class || r.Union || in.Object(r.Name) != nil && in.isObtainable(r.Name) ||
			p.is(api.Indexed) && !holdsCallbacks(r) || p.is(api.Filled|api.ContentFreed) || !p.Type.Const && p.is(api.Freed) {
			continue
		}
		preset := in.presetOf(r.Name)
		if preset == f || preset == nil && !in.isFillable(f, r, p.Type.Const) {
			continue
		}
		in.fill(f, p, r, preset)
	}
}

func (in *inference) fill(f *Function, p *Param, r *api.Record, preset *Function) {
	p.Kind, p.Object = Filled, r.Name
	if in.Record(r.Name) == nil {
		in.Records = append(in.Records, in.describeRecord(f, r, preset))
	}
}

// holdsCallbacks tells a table that is copied whole from an array.
func holdsCallbacks(r *api.Record) bool {
	return 2*len(slices.DeleteFunc(slices.Clone(r.Fields), func(field api.Param) bool { return field.Type.Base != api.Func })) > len(r.Fields)
}

func (in *inference) presetOf(name string) *Function {
	return find(in.Functions, func(f *Function) bool {
		return f.words.has(presetName) && len(f.Params) > 0 && f.Params[0].Type.Name == name && f.Params[0].Type.Pointers == 1 && f.Params[0].is(api.Written) &&
			!slices.ContainsFunc(f.Params[1:], func(p Param) bool { return !p.Type.IsScalar() })
	})
}

func (in *inference) isFillable(f *Function, r *api.Record, onlyRead bool) bool {
	return len(r.Fields) > 0 && !slices.ContainsFunc(paramsOf(r.Fields), func(field Param) bool {
		t := field.Type
		if in.callbackFor(f, &field); onlyRead && isOptional(field) {
			return false
		}
		return t.Reference || !t.IsScalar() && field.Kind != Callback && !field.words.has(reservedName) && len(in.globalsOf(t.Name)) == 0 && (t.Pointers > 0 && !t.Array || !in.isPlain(t))
	})
}

func isOptional(field Param) bool {
	return field.Type.Pointers > 0 && !field.Type.Array && field.is(api.NullChecked)
}

// isVersionMark reports whether the library compares a field with the one version that it knows.
func isVersionMark(field *Param) bool {
	return field.words.has(versionName) && len(field.facts.Constants) == 1
}

func (in *inference) describeRecord(f *Function, r *api.Record, preset *Function) *Record {
	record := &Record{Name: r.Name, Spelling: r.Spelling}
	if preset != nil {
		record.Preset = preset.ID
		preset.Params[0].Kind, preset.Params[0].Object = Out, r.Name
	}
	fields := paramsOf(r.Fields)
	hasNull := preset != nil || slices.ContainsFunc(fields, func(field Param) bool { return isOptional(field) && field.Type.Base != api.Func })
	for _, field := range fields {
		globals := in.globalsOf(field.Type.Name)
		switch {
		case isVersionMark(&field):
			field.Kind, field.Values = Choice, field.facts.Constants
		case field.Name == "" || field.words == "" || field.words.has(reservedName) || field.words.has(versionName) || field.Type.Const && field.Type.Pointers == 0:
		case field.Type.Pointers == 1 && len(globals) > 0:
			field.Kind, field.Object, field.Values = Choice, field.Type.Name, globals
		case field.Type.Base == api.Func:
			if in.callbackFor(f, &field); field.Kind != Callback {
				continue
			}
		case !field.Type.IsScalar() || hasNull && field.words.has(lengthName): // it may measure a pointer that stays null
		case preset == nil && isInteger(field.Type) && field.words.has(limitName):
			field.limitBy(field.words)
		default:
			if in.constantsFor(&field, in.withNeighbours(field.facts.Constants)); field.Kind == "" {
				field.facts.Uses |= api.LoopBound // nothing is known of what the library does with it
				numberFor(&field)
			}
		}
		if field.Kind != "" {
			record.Fields = append(record.Fields, field)
		}
	}
	return record
}
