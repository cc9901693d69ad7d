package contract

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"harrow/internal/base/hint"
)

// named returns the functions that an ID or a name stands for.
func (m *Model) named(name string) ([]*Function, error) {
	functions := slices.DeleteFunc(slices.Clone(m.Functions), func(f *Function) bool { return f.ID != name && f.Name != name })
	if len(functions) == 0 {
		return nil, hint.Wrap(fmt.Errorf("the library has no public function %q", name), "`harrow api` lists them")
	}
	return functions, nil
}

func (in *inference) correct(c Claim) error {
	functions, err := in.named(c.Function)
	if err != nil {
		return err
	}
	for _, f := range functions {
		before := f.snapshot()
		if err := in.correctFunction(f, c.Correction); err != nil {
			return hint.Wrap(fmt.Errorf("the contract of %s: %w", c.Function, err), "`harrow api` shows the contract as it stands")
		}
		in.admit(c, f, before)
	}
	return nil
}

func (in *inference) correctFunction(f *Function, c Correction) error {
	if err := errors.Join(among("role", c.Role, roles), among("result", c.Result, []Ownership{Owned, Borrowed})); err != nil {
		return err
	}
	for _, name := range c.After {
		if in.Function(name) == nil {
			return fmt.Errorf("it cannot come after %q, which is no public function", name)
		}
	}
	if c.After != nil {
		f.After = c.After
	}
	for _, pc := range c.Params {
		i := slices.IndexFunc(f.Params, func(p Param) bool { return p.Name == pc.Name })
		if i < 0 {
			return fmt.Errorf("it has no parameter %q", pc.Name)
		}
		if err := in.correctParam(f, &f.Params[i], pc); err != nil {
			return fmt.Errorf("%s: %w", pc.Name, err)
		}
	}
	if c.Role == Create && f.Param(New) == nil {
		c.Result = cmp.Or(c.Result, Owned)
	}
	if err := in.correctResult(f, c.Result); err != nil {
		return err
	}
	if c.Role != "" { // whoever gives a function a role wants it called
		f.Role, f.Never = c.Role, ""
	}
	f.Never = cmp.Or(c.Never, f.Never)
	if err := in.settle(f); err != nil {
		return err
	}
	return checkBuffers(f)
}

func among[T ~string](what string, value T, allowed []T) error {
	if value == "" || slices.Contains(allowed, value) {
		return nil
	}
	return fmt.Errorf("%s %q is not one of %s", what, value, strings.Trim(fmt.Sprint(allowed), "[]"))
}

func (in *inference) correctResult(f *Function, ownership Ownership) error {
	if ownership == "" {
		return nil
	}
	if f.Result.Type.Pointers == 0 {
		return errors.New("its result is no pointer, so nobody owns it")
	}
	f.Result.Ownership, f.Result.Release = ownership, ""
	if name := objectName(f.Result.Type); name != "" {
		f.Result.Object = in.object(name).Name
	} else if ownership == Owned {
		f.Result.Release = in.freeFunctionFor(f)
	}
	if ownership == Borrowed && f.Role == Create && f.Param(New) == nil {
		f.Role = Use
	}
	return nil
}

// settle finds the object that a corrected role is about.
func (in *inference) settle(f *Function) error {
	switch {
	case f.Role == Validate && !f.couldValidate():
		return errors.New("the role validate needs three parameters: an exported global, bytes, and their length or end")
	case f.Param(New) != nil && f.Result.Ownership == Owned && f.Result.Object != "":
		return errors.New("it cannot make one object as its result and another through a parameter")
	}
	switch f.Role {
	case Create:
		f.Object = f.Gives()
	case Use, Setup, Validate:
		f.Object = append(f.Takes(), "")[0]
		return nil
	default:
		if len(f.Takes()) == 0 && len(f.Params) > 0 && objectName(f.Params[0].Type) != "" {
			f.Params[0].Kind, f.Params[0].Object = Handle, in.object(objectName(f.Params[0].Type)).Name
		}
		if f.Object == "" || !slices.Contains(f.Takes(), f.Object) && (!f.CXX || f.Object != f.Result.Object) {
			f.Object = append(f.Takes(), "")[0]
		}
	}
	switch {
	case f.Object == "":
		return fmt.Errorf("the role %s needs an object, and it has none", f.Role)
	case f.Role == Pull && f.Param(New) == nil:
		return errors.New("the role pull needs a parameter of kind new")
	case f.Role == Feed:
		f.Parses = true
	}
	return nil
}

// safeValue admits names, numbers, strings and arithmetic, but no statements: values are pasted into source.
var safeValue = regexp.MustCompile(`^(?:[\w &|<>+~:.()-]+|"(?:[^"\\\n]|\\.)*")$`)

func (in *inference) correctParam(f *Function, p *Param, c ParamCorrection) error {
	if err := errors.Join(among("kind", c.Kind, kinds), among("transfer", c.Transfer, []Transfer{Lent, Taken, TakenOnSuccess})); err != nil {
		return err
	}
	if i := slices.IndexFunc(c.Values, func(v string) bool { return !safeValue.MatchString(v) }); i >= 0 {
		return fmt.Errorf("%q is not a constant", c.Values[i])
	}
	switch {
	case c.Kind != "":
	case c.Values != nil && p.Kind != Flags && p.Kind != Last:
		c.Kind = Choice
	case (c.Min != nil || c.Max != nil) && p.Kind != Length:
		c.Kind = Number
	}
	if c.Kind != "" && c.Kind != p.Kind {
		*p = Param{Name: p.Name, Type: p.Type, Kind: c.Kind, Params: p.Params, facts: p.facts, words: p.words}
	}
	if c.Values != nil {
		p.Values = c.Values
	}
	if c.Nullable != nil {
		p.Nullable = *c.Nullable
	}
	p.Of, p.Min, p.Max, p.Transfer = cmp.Or(c.Of, p.Of), cmp.Or(c.Min, p.Min), cmp.Or(c.Max, p.Max), cmp.Or(c.Transfer, p.Transfer)
	f.Frees = f.Frees || p.IsTaken()
	return in.checkParam(f, p)
}

func (in *inference) checkParam(f *Function, p *Param) error {
	if p.Min != nil && p.Max != nil && *p.Min > *p.Max {
		return fmt.Errorf("min %d is above max %d", *p.Min, *p.Max)
	}
	fits := p.Type.Pointers > 0
	switch p.Kind {
	case "":
		return nil
	case Handle, New:
		if fits = p.Object != "" || objectName(p.Type) != ""; fits && p.Object == "" {
			p.Object = in.object(objectName(p.Type)).Name
		}
		if fits && p.Kind == New && p.Type.Pointers == 1 {
			in.Object(p.Object).InPlace = max(1, in.Object(p.Object).InPlace)
		}
	case Filled:
		r := in.record(p.Type.Name)
		if fits = r != nil; fits && in.Record(r.Name) == nil {
			in.Records = append(in.Records, in.describeRecord(f, r, nil))
		}
		p.Object = p.Type.Name
	case Source, Sink, Callback:
		fits = p.Type.Signature != nil
		if fits && p.Params == nil {
			p.Params = paramsOf(p.Type.Signature.Params)
			in.callbackParams(p.Params)
		}
		fits = fits && (p.Kind == Callback || slices.ContainsFunc(p.Params, func(q Param) bool { return q.Kind == Length }))
	case Choice, Flags, Last:
		if len(p.Values) == 0 || p.Kind == Last && len(p.Values) != 2 {
			return fmt.Errorf("the kind %s needs values (two for last)", p.Kind)
		}
		return nil
	case Length, Number, Descriptor:
		fits = p.Type.HasScalarBase() && (p.Type.Pointers == 0 || p.Kind == Length)
	default:
		fits = fits || p.Type.Reference || p.Type.Base == "standard"
	}
	if !fits {
		return fmt.Errorf("the kind %s does not fit the type %s", p.Kind, p.Type.Spelling)
	}
	return nil
}

func checkBuffers(f *Function) error {
	for _, p := range f.Params {
		isBuffer := func(q Param) bool {
			return q.Name == p.Of && (q.Kind == Bytes || q.Kind == Output || q.Kind == Null || q.Kind == Text)
		}
		if (p.Kind == Length || p.Kind == End || p.Kind == Inside) && !slices.ContainsFunc(f.Params, isBuffer) {
			return fmt.Errorf("%s: `of` must name a parameter of kind bytes, output, text or null", p.Name)
		}
	}
	return nil
}
