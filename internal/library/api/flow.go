package api

import (
	"maps"
	"math/bits"
)

// summary is what callers need to know about a function.
type summary struct {
	params  []paramSummary
	result  origin
	returns ResultFacts
}

type paramSummary struct {
	uses      Use
	into      uint64 // the parameters in whose memory it is stored
	constants map[string]bool
	fields    map[string]bool // that it is stored in
}

// origin is where a value may come from. Its masks have a bit for each parameter, or for
// fresh, each allocating call.
type origin struct {
	same, offset, loaded, pointee uint64
	fresh                         uint64
	global                        bool
}

func (o origin) join(p origin) origin {
	return origin{o.same | p.same, o.offset | p.offset, o.loaded | p.loaded, o.pointee | p.pointee, o.fresh | p.fresh, o.global || p.global}
}

func (o origin) direct() uint64 { return o.same | o.offset }
func (o origin) all() uint64    { return o.same | o.offset | o.loaded | o.pointee }

func (o origin) by(r route) origin {
	switch r {
	case offset:
		o.same, o.offset = 0, o.direct()
	case loaded:
		o = origin{loaded: o.all(), global: o.global}
	case pointee:
		o = origin{pointee: o.same, loaded: o.all() &^ o.same, global: o.global}
	default:
	}
	return o
}

// flow summarizes all functions together, each in terms of those that it calls.
type flow struct {
	summaries map[string]*summary
	tested    map[string]map[string]bool // by field name: the constants that it meets
	optional  map[string]bool            // the fields that are tested for null
}

// flowRounds is how many calls deep a fact travels against the order of definitions.
const flowRounds = 8

func solve(bodies []*body) *flow {
	f := &flow{summaries: map[string]*summary{}, tested: map[string]map[string]bool{}}
	for range flowRounds {
		for _, b := range bodies {
			f.summaries[b.Symbol] = f.summarize(b)
		}
	}
	return f
}

// pass is one look at one function.
type pass struct {
	*flow
	*summary
	body     *body
	values   []origin // of its variables
	outcomes []origin // of its calls
	callees  []*summary
	kept     uint64 // allocations stored in arguments
}

func (f *flow) summarize(b *body) *summary {
	p := pass{flow: f, body: b, summary: &summary{params: make([]paramSummary, len(b.params))},
		values: make([]origin, max(b.variables, 1)), outcomes: make([]origin, len(b.calls))}
	for i := range min(len(b.params), 64) {
		p.values[i].same = 1 << i
	}
	for _, c := range b.calls {
		p.callees = append(p.callees, f.summaryOf(c))
	}
	p.trace()
	for _, u := range b.uses {
		p.use(u)
	}
	for _, s := range b.stores {
		p.store(p.origin(s.into), p.origin(s.value), s.field)
	}
	for i, c := range b.calls {
		p.call(i, c)
	}
	p.conclude()
	return p.summary
}

func (f *flow) summaryOf(c call) *summary {
	known := f.summaries[c.callee.symbol]
	if allocator := allocatorSummary(c); allocator != nil && (known == nil || isPlainAllocator(c.callee.name)) {
		return allocator
	}
	if known != nil {
		return known
	}
	return systemSummary(c.callee.name)
}

// trace finds the origins of variables and call results.
func (p *pass) trace() {
	for range 3 {
		for i, c := range p.body.calls {
			p.outcomes[i] = p.outcome(i, c)
		}
		for _, b := range p.body.binds {
			p.values[b.variable] = p.values[b.variable].join(p.origin(b.value))
		}
	}
}

func (p *pass) outcome(i int, c call) origin {
	callee := p.callees[i]
	o := origin{global: callee.result.global}
	if callee.result.fresh != 0 {
		o.fresh = 1 << (i % 64)
	}
	for j, arg := range c.args[:min(len(c.args), len(callee.params), 64)] {
		// Taking a reference yields the same pointer, but one that the callee's caller owns.
		counted := callee.params[j].uses.Has(Written) && len(c.args) == 1
		if callee.result.direct()&(1<<j) != 0 && !counted {
			o = o.join(p.origin(arg))
		}
		if callee.result.loaded&(1<<j) != 0 {
			o = o.join(p.origin(arg).by(loaded))
		}
		if callee.params[j].uses.Has(Filled) && len(arg) == 1 && arg[0].root == variable && arg[0].route == offset {
			p.values[arg[0].index].fresh |= 1 << (i % 64)
		}
	}
	return o
}

func (p *pass) origin(value []term) origin {
	var o origin
	for _, t := range value {
		switch t.root {
		case variable:
			o = o.join(p.values[t.index].by(t.route))
		case callResult:
			o = o.join(p.outcomes[t.index].by(t.route))
		case global:
			o.global = o.global || t.route != loaded
		default:
		}
	}
	return o
}

// each visits the parameters of a mask.
func (p *pass) each(mask uint64, visit func(*paramSummary)) {
	for ; mask != 0; mask &= mask - 1 {
		if i := bits.TrailingZeros64(mask); i < len(p.params) {
			visit(&p.params[i])
		}
	}
}

func (p *pass) add(mask uint64, uses Use) {
	p.each(mask, func(param *paramSummary) { param.uses |= uses })
}

func include(set *map[string]bool, names ...string) {
	for _, name := range names {
		if *set == nil {
			*set = map[string]bool{}
		}
		(*set)[name] = true
	}
}

func (p *pass) use(u use) {
	o := p.origin(u.value)
	p.add(o.same, u.what&^StateAsserted)
	p.add(o.offset, u.what&^(StateAsserted|NullChecked|Reassigned))
	p.add(o.loaded|o.pointee, u.what&StateAsserted)
	p.each(o.direct(), func(param *paramSummary) { include(&param.constants, u.constants...) })
	p.meet(u.value, u.constants...)
	for _, t := range u.value {
		if t.root != constant && t.route == loaded && u.what.Has(NullChecked) {
			include(&p.optional, t.name)
		}
	}
}

// meet notes the constants that the fields in a value are tested against.
func (p *pass) meet(value []term, constants ...string) {
	for _, t := range value {
		if t.root != constant && t.route == loaded && t.name != "" && len(constants) > 0 {
			set := p.tested[t.name]
			include(&set, constants...)
			p.tested[t.name] = set
		}
	}
}

func (p *pass) store(into, value origin, field string) {
	p.add(into.all(), Written)
	p.add(into.direct(), Assigned)
	if value.fresh != 0 {
		p.add(into.direct(), Filled)
	}
	if into.all() != 0 {
		p.kept |= value.fresh &^ into.fresh
	}
	if into.global && into.all() == 0 {
		p.add(value.direct(), StoredGlobally)
	}
	if field != "" {
		p.each(value.direct(), func(param *paramSummary) { include(&param.fields, field) })
	}
	for mask, uses := range map[uint64]Use{value.same: Stored, value.pointee &^ value.same: Copied} {
		for ; mask != 0; mask &= mask - 1 {
			self := mask & -mask
			if others := into.all() &^ self; others != 0 || into.fresh != 0 {
				p.each(self, func(param *paramSummary) { param.uses, param.into = param.uses|uses, param.into|others })
			}
		}
	}
}

func (p *pass) call(i int, c call) {
	callee := p.callees[i]
	for j, arg := range c.args[:min(len(c.args), len(callee.params))] {
		facts, o := callee.params[j], p.origin(arg)
		uses := facts.uses &^ (Stored | Copied | StateAsserted | Reassigned)
		if uses.Has(Freed) && c.failing {
			uses |= FreedOnFailure
		}
		if c.failing {
			uses &^= ContentFreed
		}
		if c.delegates {
			p.add(o.same, facts.uses&StateAsserted)
		}
		p.add(o.same, uses)
		p.add(o.offset, uses&^(NullChecked|Cleared))
		p.add(o.loaded, uses&(Written|ContentFreed))
		if uses.Has(Freed) {
			p.add(o.loaded, ContentFreed)
		}
		p.each(o.direct(), func(param *paramSummary) {
			for name := range facts.constants {
				include(&param.constants, name)
			}
			for name := range facts.fields {
				include(&param.fields, name)
			}
		})
		for name := range maps.Keys(facts.constants) {
			p.meet(arg, name)
		}
		if facts.uses.Has(Stored | Copied) {
			p.storeThrough(i, facts, o)
		}
	}
}

// storeThrough repeats a store that a callee makes with an argument.
func (p *pass) storeThrough(i int, facts paramSummary, value origin) {
	into := origin{}
	for k, target := range p.body.calls[i].args {
		if k < 64 && facts.into&(1<<k) != 0 {
			into = into.join(p.origin(target).by(loaded))
			into.fresh |= p.origin(target).fresh
		}
	}
	if facts.into == 0 {
		into.fresh = 1 << (i % 64)
	}
	if !facts.uses.Has(Stored) {
		value = value.by(pointee)
	}
	p.store(into, value, "")
}

func (p *pass) conclude() {
	p.result = p.origin(p.body.results)
	p.returns = ResultFacts{
		Fresh: p.result.fresh != 0, Kept: p.result.fresh&p.kept != 0, Argument: p.result.same != 0,
		Negative: p.body.negative, Final: p.body.final,
	}
	for _, t := range p.body.results {
		if t.root == callResult {
			p.returns.Negative = p.returns.Negative || p.callees[t.index].returns.Negative
			p.returns.Kept = p.returns.Kept || p.callees[t.index].returns.Kept
		}
	}
	if p.body.finalCall > 0 {
		p.returns.Final = p.callees[p.body.finalCall-1].returns.Final
	}
	// A check made here covers the uses here and below; one made below covers only its own.
	var checked, compared uint64
	for _, u := range p.body.uses {
		if o := p.origin(u.value); u.what.Has(NullChecked) {
			checked |= o.same
		} else if u.what.Has(Compared) {
			compared |= o.direct()
		}
	}
	p.each(checked, func(param *paramSummary) { param.uses &^= Dereferenced })
	p.each(compared, func(param *paramSummary) { param.uses &^= UncheckedIndex | Asserted })
}
