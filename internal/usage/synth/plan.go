package synth

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"harrow/internal/base/ctext"
	"harrow/internal/base/hint"
	"harrow/internal/library/api"
	"harrow/internal/usage/contract"
	"harrow/internal/usage/layout"
)

// plan is what one harness will do, before any of it is source.
type plan struct {
	*contract.Model
	target  Target
	root    string // the object that gets the payload; empty if plain functions do
	side    contract.Side
	classes bool     // it is written the C++ way
	scope   []string // the objects that it handles, the root first

	stages    []stage
	calls     []*contract.Function
	spare     []*contract.Function // the calls for which it has no room
	validator *contract.Function
	entry     int // of the stages for classes, the one that takes the payload

	// What allows and Function have answered. For a large API they are asked millions of times.
	allowed map[*contract.Function]bool
	byID    map[string]*contract.Function
}

// Function is the model's, with a memory.
func (p *plan) Function(id string) *contract.Function {
	if p.byID == nil {
		p.byID = map[string]*contract.Function{}
	}
	f, known := p.byID[id]
	if !known {
		f = p.Model.Function(id)
		p.byID[id] = f
	}
	return f
}

// stage is a job for which the input picks one function.
type stage struct {
	role   contract.Role // Create, Attach, Feed or Drive; or Use, for the entries of no object
	object string
	// ways holds nil for a function that can no longer be called, so that the others keep their numbers.
	ways []*contract.Function
}

func newPlan(model *contract.Model, target Target) (*plan, error) {
	p := &plan{Model: model, target: target}
	for i, id := range target.Entry {
		f := model.Function(id)
		if f == nil {
			continue
		}
		if i == 0 {
			p.root = f.Object
		}
		p.side = cmp.Or(p.side, f.Side)
	}
	p.classes = usesClasses(model, p.root)
	if len(p.entries()) == 0 {
		reason := "none of its entries is a public function"
		for _, id := range slices.Backward(target.Entry) {
			if f := model.Function(id); f != nil {
				reason = id + " cannot be called: " + cmp.Or(f.Obstacle(), "nothing can release its result")
			}
		}
		return nil, hint.Wrap(fmt.Errorf("%w: %s", ErrUncallable, reason), "`harrow api` shows the contracts, and harrow.yaml corrects them")
	}
	if p.classes {
		return p.planClasses()
	}
	p.findScope()
	p.findStages()
	p.findCalls()
	p.limitCalls()
	if p.root != "" && !p.hasStage(contract.Create, p.root) {
		return nil, hint.Wrap(fmt.Errorf("%w: nothing that can be called makes a %s", ErrUncallable, p.root), "give its constructor the role create in harrow.yaml")
	}
	return p, nil
}

func (p *plan) entries() []*contract.Function {
	var entries []*contract.Function
	for _, id := range p.target.Entry {
		if f := p.Function(id); f != nil && p.allows(f) {
			entries = append(entries, f)
		}
	}
	return entries
}

func (p *plan) subject() string {
	if entries := p.entries(); p.root == "" || p.target.Minimal {
		return entries[0].Name + when(len(entries) > 1, " and its like")
	}
	return p.root + when(p.side != "", " as a "+string(p.side))
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// allows reports whether a function can be called, and whatever it makes can be released.
func (p *plan) allows(f *contract.Function) bool {
	allowed, known := p.allowed[f]
	if !known {
		if p.allowed == nil {
			p.allowed = map[*contract.Function]bool{}
		}
		allowed = p.canCall(f)
		p.allowed[f] = allowed
	}
	return allowed
}

func (p *plan) canCall(f *contract.Function) bool {
	if f.Obstacle() != "" || !f.Side.Fits(p.side) || !p.suits(f) {
		return false
	}
	if made := f.Param(contract.New); made != nil && f.Role != contract.Destroy && !f.CXX && len(p.With(contract.Destroy, made.Object)) > 0 {
		return p.destructor(made.Object) != nil
	}
	return f.CXX || f.Role == contract.Destroy || f.Result.Ownership != contract.Owned || f.Result.Object == "" || p.destructor(f.Result.Object) != nil
}

func (p *plan) with(role contract.Role, object string) []*contract.Function {
	return slices.DeleteFunc(p.With(role, object), func(f *contract.Function) bool { return !p.allows(f) })
}

// destructor prefers one that only drops a reference, then one that is told to free everything
// (its wrappers may ask for less), and then one that calls the others.
func (p *plan) destructor(object string) *contract.Function {
	all := p.with(contract.Destroy, object)
	if len(all) == 0 {
		return nil
	}
	return slices.MaxFunc(all, func(a, b *contract.Function) int {
		own := func(f *contract.Function) int {
			return strings.Count(ctext.Snake(f.Name), "ref") - f.Params[0].Type.Pointers
		}
		told := func(f *contract.Function) int {
			return min(0, slices.IndexFunc(f.Params, func(q contract.Param) bool { return q.Kind == contract.Choice && q.Type.IsScalar() }))
		}
		return cmp.Or(cmp.Compare(own(a), own(b)), cmp.Compare(told(a), told(b)), cmp.Compare(len(b.Takes()), len(a.Takes())), cmp.Compare(a.Lines, b.Lines))
	})
}

// isSink reports whether an object other than the root exists to write out what it is given.
func (p *plan) isSink(object string) bool {
	attachers := p.with(contract.Attach, object)
	return object != p.root && len(attachers) > 0 && !slices.ContainsFunc(attachers, func(f *contract.Function) bool { return !f.Emits })
}

// findScope collects the objects that functions connect with the root or the extra ones.
func (p *plan) findScope() {
	p.scope = slices.DeleteFunc(slices.Concat([]string{p.root}, p.target.Extra), func(name string) bool { return p.Object(name) == nil })
	for next := 0; next < len(p.scope); next++ {
		for _, f := range p.Functions {
			if !p.allows(f) {
				continue
			}
			objects := append(f.Takes(), f.Gives())
			if !slices.Contains(objects, p.scope[next]) && (next > 0 || !p.writesForRoot(f)) {
				continue
			}
			for _, object := range objects {
				if object != "" && !slices.Contains(p.scope, object) && (!p.IsMachine(object) || p.isSink(object) || f.Gives() == p.root) {
					p.scope = append(p.scope, object)
				}
			}
		}
	}
}

func (p *plan) inScope(f *contract.Function) bool {
	return p.allows(f) && !slices.ContainsFunc(append(f.Takes(), f.Gives()), func(object string) bool {
		return object != "" && !slices.Contains(p.scope, object)
	})
}

// ways returns the target's entries that have one of the roles, or else all that the library has.
func (p *plan) ways(object string, roles ...contract.Role) []*contract.Function {
	fits := func(f *contract.Function) bool {
		return f != nil && f.Object == object && slices.Contains(roles, f.Role) && (f.Role != contract.Create || !slices.Contains(f.Takes(), object))
	}
	var ways []*contract.Function
	for _, id := range p.target.Entry {
		if f := p.Function(id); fits(f) && p.inScope(f) {
			ways = append(ways, f)
		} else if fits(f) {
			ways = append(ways, nil)
		}
	}
	if slices.ContainsFunc(ways, func(f *contract.Function) bool { return f != nil }) {
		return ways
	}
	writes := p.side == contract.Writer || p.isSink(object) || object == p.root && p.onlyWrites()
	return plainestFirst(p.Model, slices.DeleteFunc(slices.Clone(p.Functions), func(f *contract.Function) bool {
		return !fits(f) || !p.inScope(f) || f.Role == contract.Attach && f.Emits != writes && (f.Emits || f.Param(contract.File) == nil)
	}))
}

func (p *plan) onlyWrites() bool {
	return !slices.ContainsFunc(p.with(contract.Attach, p.root), func(f *contract.Function) bool { return !f.Emits })
}

func (p *plan) addStage(role contract.Role, object string, ways []*contract.Function) {
	if len(ways) > 0 && !p.hasStage(role, object) {
		p.stages = append(p.stages, stage{role, object, ways[:min(len(ways), maxCalls)]})
	}
}

// addNeeds adds the stages that make the objects which some ways must be given.
func (p *plan) addNeeds(ways []*contract.Function, depth int) {
	const maxDepth = 3
	for _, f := range ways {
		if f == nil || depth > maxDepth {
			continue
		}
		for _, object := range f.Takes() {
			if object != p.root {
				constructors := slices.DeleteFunc(p.ways(object, contract.Create), func(g *contract.Function) bool {
					return g == nil || slices.Contains(g.Takes(), p.root) && !p.hasStage(contract.Create, p.root)
				})
				p.addNeeds(constructors, depth+1)
				p.addStage(contract.Create, object, constructors)
			}
		}
	}
}

func (p *plan) findStages() {
	if p.root == "" {
		p.addStage(contract.Use, "", p.ways("", contract.Use))
		return
	}
	constructors := p.ways(p.root, contract.Create)
	p.addNeeds(constructors, 0)
	p.addStage(contract.Create, p.root, constructors)
	attachers, feeders, drivers := p.ways(p.root, contract.Attach), p.ways(p.root, contract.Feed), p.ways(p.root, contract.Drive, contract.Pull)
	p.addNeeds(slices.Concat(attachers, feeders, drivers), 0)
	for _, object := range p.scope[1:] {
		if p.isSink(object) || p.isCompanion(object) {
			p.addStage(contract.Create, object, p.ways(object, contract.Create))
		}
	}
	for _, object := range p.scope[1:] {
		if p.isSink(object) {
			p.addStage(contract.Attach, object, p.ways(object, contract.Attach))
		}
	}
	p.addStage(contract.Attach, p.root, attachers)
	p.addStage(contract.Feed, p.root, feeders)
	p.addStage(contract.Drive, p.root, drivers)
}

// isCompanion reports whether the root's functions need an object that can be had for the asking.
func (p *plan) isCompanion(object string) bool {
	return slices.ContainsFunc(p.with(contract.Create, object), func(f *contract.Function) bool {
		return len(f.Params) == 0 || len(f.Params) == 1 && p.IsMachine(p.root) && slices.Contains(f.Takes(), p.root)
	}) && slices.ContainsFunc(p.Functions, func(f *contract.Function) bool { return f.Object == p.root && slices.Contains(f.Takes(), object) })
}

func (p *plan) findCalls() {
	stateless := p.root == "" || slices.Contains(p.target.Extra, "")
	for _, f := range p.Functions {
		if !p.inScope(f) || f.Object == "" && f.Role != contract.Validate && (!stateless || len(f.Params) == 0) {
			continue
		}
		switch f.Role {
		case contract.Validate:
			p.validator = cmp.Or(p.validator, f)
		case contract.Create:
			opensInput := f.Param(contract.Source, contract.File, contract.Descriptor, contract.Path) != nil && f.Object == p.root
			if p.isChild(f) || !p.IsMachine(f.Object) && !opensInput && (f.Object == p.root || !p.isCompanion(f.Object) || len(f.Params) > 1) {
				p.calls = append(p.calls, f)
			}
		case contract.Configure, contract.Use, contract.Step:
			p.calls = append(p.calls, f)
		default:
		}
	}
	// A call is of no use without something that gives it its objects, and its predecessors.
	for before := 0; before != len(p.calls); {
		before = len(p.calls)
		all := p.made()
		p.calls = slices.DeleteFunc(p.calls, func(f *contract.Function) bool {
			follows := func(g *contract.Function) bool { return slices.Contains(f.After, g.ID) }
			return len(f.After) > 0 && !slices.ContainsFunc(all, follows) || slices.ContainsFunc(needs(f), func(object string) bool {
				return !slices.ContainsFunc(all, func(g *contract.Function) bool { return g.Gives() == object && !slices.Contains(g.Takes(), object) })
			})
		})
	}
}

// made returns the functions of all stages and calls.
func (p *plan) made() []*contract.Function {
	all := slices.Clone(p.calls)
	for _, s := range p.stages {
		all = append(all, s.ways...)
	}
	return slices.DeleteFunc(all, func(f *contract.Function) bool { return f == nil })
}

func (p *plan) hasStage(role contract.Role, object string) bool {
	return slices.ContainsFunc(p.stages, func(s stage) bool { return s.role == role && s.object == object })
}

// isChild reports whether f makes, from the root, another of its kind that can be fed.
func (p *plan) isChild(f *contract.Function) bool {
	return f.Role == contract.Create && f.Result.Object == p.root && slices.Contains(f.Takes(), p.root) && p.hasStage(contract.Feed, p.root)
}

const (
	slotSize = 12 // also of a stage's options
	slots    = 16
	// manySlots is for a writer, which does nothing without a long sequence of calls.
	manySlots = 24
	maxCalls  = 255 // of one harness, since a byte picks among them; also the ways of a stage
)

// layout numbers the calls. Those of previous keep their numbers, even if they are gone, until no other is free.
func (p *plan) layout(previous layout.Layout) layout.Layout {
	l := layout.Layout{Version: layout.Slots, Options: (len(p.stages) + 1) * slotSize, Slots: slots, SlotSize: slotSize, Modulus: maxCalls + 1}
	if p.side == contract.Writer {
		l.Slots = manySlots
	}
	if previous.SlotSize == l.SlotSize && previous.Options > slotSize && previous.Options%slotSize == 0 {
		l.Options, l.Slots = previous.Options, previous.Slots
	}
	next := 1
	for _, old := range previous.Calls {
		call := layout.Call{Number: old.Number, Function: old.Function}
		if f := p.Function(old.Function); f == nil {
			call.Disabled = "it is no longer in the library"
		} else if !slices.Contains(p.calls, f) {
			call.Disabled = cmp.Or(f.Obstacle(), "this harness can no longer prepare for it")
		}
		l.Calls, next = append(l.Calls, call), max(next, old.Number+1)
	}
	for _, f := range p.calls {
		if slices.ContainsFunc(l.Calls, func(c layout.Call) bool { return c.Function == f.ID }) {
			continue
		}
		if next <= maxCalls {
			l.Calls, next = append(l.Calls, layout.Call{Number: next, Function: f.ID}), next+1
		} else if gone := slices.IndexFunc(l.Calls, func(c layout.Call) bool { return c.Disabled != "" }); gone >= 0 {
			l.Calls[gone] = layout.Call{Number: l.Calls[gone].Number, Function: f.ID}
		}
	}
	for i, call := range l.Calls {
		l.Calls[i].Early = call.Disabled == "" && p.Function(call.Function).Role == contract.Configure
	}
	l.Orders = p.orders(l.Calls)
	return l
}

// orders gives the sequences of the project's tests and examples in the harness's numbers.
func (p *plan) orders(calls []layout.Call) (orders [][]int) {
	named := map[string]int{}
	for _, c := range slices.Backward(calls) {
		if c.Disabled == "" {
			named[api.Unqualified(p.Function(c.Function).Name)] = c.Number
		}
	}
	for _, names := range p.Orders {
		var order []int
		for _, name := range names {
			if number, ok := named[name]; ok {
				order = append(order, number)
			}
		}
		if len(order) > 1 && len(orders) < orderedSeeds && !slices.ContainsFunc(orders, func(other []int) bool { return slices.Equal(order, other) }) {
			orders = append(orders, order)
		}
	}
	return orders
}

// optionsOf returns where a stage's choices start. The last ones are for the harness as a whole.
func optionsOf(stage int, l layout.Layout) int { return stage * slotSize % (l.Options - slotSize) }
