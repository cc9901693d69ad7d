package synth

import (
	"cmp"
	"fmt"
	"slices"

	"harrow/internal/base/hint"
	"harrow/internal/library/api"
	"harrow/internal/library/build"
	"harrow/internal/usage/contract"
)

// usesClasses reports whether a target is written the C++ way. One around an object of C is not,
// even in a library of C++.
func usesClasses(model *contract.Model, root string) bool {
	o := model.Object(root)
	return model.Language == build.CXX && (o == nil || o.Class != nil)
}

// suits reports whether a function is of the kind that the plan is written for. A correction can
// make one of C++ unfit: pools hold only classes, and give none away.
func (p *plan) suits(f *contract.Function) bool {
	if !p.classes {
		return !f.CXX
	}
	isClass := func(name string) bool { return name == "" || p.Object(name).Class != nil }
	return f.Role != contract.Destroy && isClass(f.Object) && isClass(f.Gives()) && !slices.ContainsFunc(f.Params, func(q contract.Param) bool {
		return q.Kind == contract.New || q.Kind == contract.Handle &&
			(!isClass(q.Object) || q.IsTaken() && q.From != contract.Scratch && q.From != contract.Loose || q.From == contract.Child && p.Function(q.Of) == nil)
	})
}

// classEntries lists the functions that parse for a class, or else its constructors.
func classEntries(model *contract.Model, class string) []*contract.Function {
	p := &plan{Model: model, classes: true}
	feeders, makers := p.with(contract.Feed, class), slices.DeleteFunc(p.with(contract.Create, class), func(f *contract.Function) bool { return f.Result.Loose })
	parsers := slices.DeleteFunc(slices.Clone(makers), func(f *contract.Function) bool { return !f.Parses })
	switch about := model.Object(class).Class; {
	case about.Single && len(feeders) > 0:
		return plainestFirst(model, feeders)
	case len(feeders)+len(parsers) > 0:
		return plainestFirst(model, append(feeders, parsers...))
	case about.View:
		return nil
	}
	return slices.DeleteFunc(p.makers(class, nil), func(f *contract.Function) bool { return f.Object != class })
}

// makers returns the ways to make a class, or one derived from it, from none of those being made.
func (p *plan) makers(class string, making []string) []*contract.Function {
	const maxDepth = 3
	making = append(slices.Clone(making), class)
	makers := slices.DeleteFunc(slices.Clone(p.Functions), func(f *contract.Function) bool {
		return f.Role != contract.Create || f.Result.Loose || !p.IsA(f.Object, class) || !p.allows(f) || slices.ContainsFunc(needs(f), func(need string) bool {
			return len(making) == maxDepth || slices.ContainsFunc(making, func(m string) bool { return p.IsA(m, need) || p.IsA(need, m) }) || len(p.makers(need, making)) == 0
		})
	})
	if plain := slices.DeleteFunc(slices.Clone(makers), func(f *contract.Function) bool { return f.Parses }); len(plain) > 0 {
		makers = plain
	}
	slices.SortStableFunc(makers, func(a, b *contract.Function) int { return cmp.Compare(len(a.Params), len(b.Params)) })
	return makers
}

// needs lists the types of which a call must find an object.
func needs(f *contract.Function) (classes []string) {
	for _, p := range f.Params {
		if p.Kind == contract.Handle && !p.Nullable && p.From != contract.Scratch && p.From != contract.Child {
			classes = append(classes, p.Object)
		}
	}
	return classes
}

// planClasses makes what the entries need, calls one of them, and lets the input call whatever the
// objects at hand allow.
func (p *plan) planClasses() (*plan, error) {
	p.findClasses()
	for _, f := range p.entries() {
		p.addMakers(needs(f), nil)
	}
	role := contract.Feed
	if p.root != "" && !slices.ContainsFunc(p.entries(), func(f *contract.Function) bool { return f.Role != contract.Create }) {
		role = contract.Create
	}
	p.addMakers(slices.DeleteFunc(slices.Clone(p.scope), func(class string) bool { return class == p.root || !p.isCompanionClass(class) }), nil)
	if role == contract.Create && p.readsPayload() {
		p.addSubject()
	}
	var ways []*contract.Function
	for _, id := range p.target.Entry {
		f := p.Function(id)
		if f != nil && (!p.allows(f) || slices.ContainsFunc(needs(f), func(class string) bool { return !p.isStaged(class) })) {
			f = nil
		}
		ways = append(ways, f)
	}
	if !slices.ContainsFunc(ways, func(f *contract.Function) bool { return f != nil }) {
		return nil, hint.Wrap(fmt.Errorf("%w: nothing that can be called makes what %s needs", ErrUncallable, p.entries()[0].Name), "`harrow api` shows the contracts, and harrow.yaml corrects them")
	}
	p.entry, p.stages = len(p.stages), append(p.stages, stage{role, p.root, ways[:min(len(ways), maxCalls)]})
	p.findClassCalls()
	if p.root != "" && p.readsPayload() {
		p.addStage(contract.Use, p.root, p.consumers())
	}
	return p, nil
}

// isCompanionClass reports whether a class is made before any call: it must be, or many calls need it.
func (p *plan) isCompanionClass(class string) bool {
	const many = 6
	about, methods := p.Object(class).Class, p.with(contract.Use, class)
	return about.Single || !about.View && len(methods) >= many &&
		!slices.ContainsFunc(p.with(contract.Create, class), func(f *contract.Function) bool { return f.Parses })
}

// addSubject gives a root that is compiled from the payload, as a query is, something to be
// applied to: the first other class that can be fed gets the second payload.
func (p *plan) addSubject() {
	for _, class := range p.scope {
		feeders := slices.DeleteFunc(plainestFirst(p.Model, p.with(contract.Feed, class)), func(f *contract.Function) bool { return len(needs(f)) > 1 })
		applied := slices.ContainsFunc(p.Functions, func(f *contract.Function) bool {
			return slices.Contains(needs(f), p.root) && slices.ContainsFunc(needs(f), func(need string) bool { return p.IsA(class, need) })
		})
		if applied && len(feeders) > 0 && !p.IsA(p.root, class) && !p.Object(class).Class.View && len(p.makers(class, nil)) > 0 {
			p.addMakers([]string{class}, nil)
			p.addStage(contract.Feed, class, feeders[:1])
			return
		}
	}
}

// consumers returns the calls that read the root and add the most code to its parser's, such as
// those that print it or evaluate it. Every input makes one of them.
func (p *plan) consumers() []*contract.Function {
	const most, minLines = 8, 40
	seen := reached{}
	seen.add(p.Model, p.entries())
	candidates := slices.DeleteFunc(slices.Clone(p.calls), func(f *contract.Function) bool {
		root := slices.IndexFunc(f.Params, func(q contract.Param) bool { return p.IsA(p.root, q.Object) })
		reads := root >= 0 && f.Params[root].Type.Const
		wantsText := slices.ContainsFunc(f.Params, func(q contract.Param) bool { return q.Kind == contract.Text && !q.Optional })
		unprepared := slices.ContainsFunc(needs(f), func(class string) bool { return !p.isStaged(class) && !p.Object(class).Class.View })
		return !reads || wantsText || unprepared || f.Role != contract.Use || f.Param(contract.Path, contract.Bytes) != nil || f.Closes != "" || len(f.After) > 0
	})
	var chosen []*contract.Function
	for len(candidates) > 0 && len(chosen) < most {
		gains := map[*contract.Function]int{}
		for _, f := range candidates {
			gains[f] = seen.gain(p.Model, []*contract.Function{f})
		}
		best := slices.MaxFunc(candidates, func(a, b *contract.Function) int { return cmp.Compare(gains[a], gains[b]) })
		if gains[best] < minLines {
			break
		}
		chosen = append(chosen, best)
		seen.add(p.Model, chosen)
	}
	return chosen
}

func (p *plan) isStaged(class string) bool {
	return slices.ContainsFunc(p.stages, func(s stage) bool { return p.IsA(s.object, class) })
}

func (p *plan) addMakers(classes, making []string) {
	for _, class := range classes {
		if p.isStaged(class) {
			continue
		}
		makers := p.makers(class, making)
		empty := slices.DeleteFunc(slices.Clone(makers), func(f *contract.Function) bool { return f.Param(contract.Handle, contract.Text, contract.Bytes) != nil })
		if class == p.root && len(empty) > 0 { // it is about to be filled
			makers = empty
		}
		for _, f := range makers {
			p.addMakers(needs(f), append(slices.Clone(making), class))
		}
		p.addStage(contract.Create, class, makers)
	}
}

// findClasses collects the classes that functions or inheritance connect with the root or the extra
// ones. A root that reads no payload only gets those that its own methods name.
func (p *plan) findClasses() {
	add := func(names ...string) {
		for _, name := range names {
			if o := p.Object(name); o != nil && o.Class != nil && !slices.Contains(p.scope, name) {
				p.scope = append(p.scope, name)
			}
		}
	}
	add(p.root)
	add(p.target.Extra...)
	reads := p.root == "" || p.readsPayload() || len(p.target.Extra) > 0
	for next := 0; next < len(p.scope); next++ {
		add(p.Object(p.scope[next]).Class.Bases...)
		for _, f := range p.Functions {
			objects := append(f.Takes(), f.Gives())
			if p.allows(f) && (reads || f.Object == p.root) && slices.ContainsFunc(objects, func(class string) bool { return p.IsA(class, p.scope[next]) }) {
				add(objects...)
			}
		}
	}
}

// findClassCalls keeps the calls whose objects some stage or other call can provide.
func (p *plan) findClassCalls() {
	stateless := p.root == "" || slices.Contains(p.target.Extra, "")
	candidates := slices.DeleteFunc(slices.Clone(p.Functions), func(f *contract.Function) bool {
		if !p.inScope(f) {
			return true
		}
		second := f.Role == contract.Create && !f.Result.Loose && p.Object(f.Object).Class.Single
		return second || f.Role == contract.Setup || f.Object == "" && f.Gives() == "" && (!stateless || len(f.Params) == 0)
	})
	for before := -1; before != len(p.calls); {
		before = len(p.calls)
		stock := p.stock()
		p.calls = slices.DeleteFunc(slices.Clone(candidates), func(f *contract.Function) bool { return !stock.serves(f) })
	}
	p.limitCalls()
}

// stock says which classes a harness can get objects of, and in what state.
type stock struct{ any, mutable, loose map[string]bool }

func (p *plan) stock() stock {
	s := stock{map[string]bool{}, map[string]bool{}, map[string]bool{}}
	for _, f := range p.made() {
		if f.Result.Object == "" || f.Result.Ownership == "" {
			continue
		}
		for _, class := range append([]string{f.Result.Object}, p.Object(f.Result.Object).Class.Bases...) {
			s.any[class] = true
			s.mutable[class] = s.mutable[class] || !lendsConst(f)
			s.loose[class] = s.loose[class] || f.Result.Loose
		}
	}
	return s
}

func lendsConst(f *contract.Function) bool {
	t := f.Result.Type
	if t.Name == api.SmartPointer {
		return t.Element.Const
	}
	return t.Const && (t.Pointers > 0 || t.Reference)
}

func (s stock) serves(f *contract.Function) bool {
	return !slices.ContainsFunc(f.Params, func(p contract.Param) bool { return p.Kind == contract.Handle && !p.Nullable && !s.has(&p) })
}

func (s stock) has(p *contract.Param) bool {
	switch {
	case p.From == contract.Scratch || p.From == contract.Child:
		return true
	case p.From == contract.Loose:
		return s.loose[p.Object]
	case p.Type.Const || p.Type.Pointers == 0 && !p.Type.Reference:
		return s.any[p.Object]
	}
	return s.mutable[p.Object]
}
