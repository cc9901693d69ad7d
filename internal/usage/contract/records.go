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
// if it holds no pointer that the harness would have to leave null.
func (in *inference) filledStruct(f *Function) {
	for _, p := range open(f.Params) {
		r := in.record(p.Type.Name)
		if r == nil || p.Type.Base != api.Struct || p.Type.Pointers > 1 || r.Class || r.Union || in.Object(r.Name) != nil && in.isObtainable(r.Name) ||
			p.is(api.Indexed) && !holdsCallbacks(r) || p.is(api.Filled|api.ContentFreed) || !p.Type.Const && p.is(api.Freed) {
			continue
		}
		preset := in.presetOf(r.Name)
		if preset == f || preset == nil && !in.isFillable(f, r) {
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

func (in *inference) isFillable(f *Function, r *api.Record) bool {
	return len(r.Fields) > 0 && !slices.ContainsFunc(paramsOf(r.Fields), func(field Param) bool {
		t := field.Type
		in.callbackFor(f, &field)
		return t.Reference || !t.IsScalar() && field.Kind != Callback && !field.words.has(reservedName) && len(in.globalsOf(t.Name)) == 0 && (t.Pointers > 0 && !t.Array || !in.isPlain(t))
	})
}

func (in *inference) describeRecord(f *Function, r *api.Record, preset *Function) *Record {
	record := &Record{Name: r.Name, Spelling: r.Spelling}
	if preset != nil {
		record.Preset = preset.ID
		preset.Params[0].Kind, preset.Params[0].Object = Out, r.Name
	}
	for _, field := range paramsOf(r.Fields) {
		globals := in.globalsOf(field.Type.Name)
		switch {
		case field.Name == "" || field.words == "" || field.words.has(reservedName) || field.words.has(versionName) || field.Type.Const && field.Type.Pointers == 0:
		case field.Type.Pointers == 1 && len(globals) > 0:
			field.Kind, field.Object, field.Values = Choice, field.Type.Name, globals
		case field.Type.Base == api.Func:
			if in.callbackFor(f, &field); field.Kind != Callback {
				continue
			}
		case !field.Type.IsScalar() || preset != nil && field.words.has(lengthName): // it may measure a pointer that stays null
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
