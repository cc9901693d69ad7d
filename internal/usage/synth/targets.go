package synth

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"harrow/internal/base/ctext"
	"harrow/internal/library/api"
	"harrow/internal/usage/contract"
)

// maxTargets is small because all harnesses share the time, and each costs links and start-ups.
const maxTargets = 5

// Targets returns the harnesses worth writing, best first.
func Targets(model *contract.Model, focus Focus) []Target {
	candidates := candidates(model, focus)
	missesAim := func(p *plan) bool { return len(p.preferred(focus.Prefer)) == 0 }
	if aiming := slices.DeleteFunc(slices.Clone(candidates), missesAim); len(aiming) > 0 {
		candidates = aiming
	}
	total := 0
	for i := range model.Graph {
		total += model.Graph[i].Lines()
	}
	var chosen []*plan
	entered, covered := reached{}, reached{}
	// A target is worth the code that it is the first to get to, and code that its payload goes
	// straight into counts twice.
	gain := func(p *plan) int {
		lines := covered.gain(model, p.functions())
		if p.readsPayload() {
			lines += entered.gain(model, p.entries())
		}
		return lines
	}
	for len(candidates) > 0 && len(chosen) < maxTargets {
		best := slices.MaxFunc(candidates, func(a, b *plan) int { return cmp.Compare(gain(a), gain(b)) })
		if len(chosen) > 0 && gain(best) < max(total/12, 30) {
			break
		}
		lines := gain(best) / 2
		best.target.Weight = max(1, int(math.Sqrt(float64(100*lines)/float64(max(total, 1)))+0.5))
		best.target.Why = best.why(covered.gain(model, best.functions()), total)
		entered.add(model, best.entries())
		covered.add(model, best.functions())
		chosen, candidates = append(chosen, best), slices.DeleteFunc(candidates, func(p *plan) bool { return p == best })
	}
	if len(chosen) == 0 {
		return nil
	}
	chosen = withOtherDoors(chosen, candidates, total)
	adoptLeftovers(model, chosen)
	return aim(spread(chosen), focus.Prefer)
}

// withOtherDoors adds the targets whose entry leads into much code, and is called by no
// chosen one. The code behind is shared, but a parser that is fed in pieces goes wrong in its own ways.
func withOtherDoors(chosen, candidates []*plan, total int) []*plan {
	enough := min(total/6, 400)
	for _, p := range candidates {
		i := slices.IndexFunc(p.entries(), func(f *contract.Function) bool {
			takesInput := f.Parses || f.Role == contract.Drive && p.side != contract.Writer
			return takesInput && f.Lines >= enough && !slices.ContainsFunc(chosen, func(other *plan) bool { return other.makes(f, p.side) })
		})
		if i >= 0 && p.readsPayload() && len(chosen) < maxTargets {
			p.target.Weight, p.target.Why = 2, p.entries()[i].Name+" can be given outside bytes, and no earlier target calls it."
			chosen = append(chosen, p)
		}
	}
	return chosen
}

func (p *plan) makes(f *contract.Function, side contract.Side) bool {
	return p.side.Fits(side) && slices.Contains(p.functions(), f)
}

// reached is a set of definitions, by symbol.
type reached map[string]bool

func symbols(functions []*contract.Function) []string {
	var names []string
	for _, f := range functions {
		names = append(names, f.Symbol)
	}
	return names
}

func (r reached) gain(model *contract.Model, functions []*contract.Function) (lines int) {
	for _, d := range model.Graph.Reach(symbols(functions)...) {
		if !r[d.Symbol] {
			lines += d.Lines()
		}
	}
	return lines
}

func (r reached) add(model *contract.Model, functions []*contract.Function) {
	for _, d := range model.Graph.Reach(symbols(functions)...) {
		r[d.Symbol] = true
	}
}

func (p *plan) functions() []*contract.Function { return append(p.entries(), p.calls...) }

func (p *plan) readsPayload() bool {
	return p.root == "" || p.Object(p.root).Stream != nil || slices.ContainsFunc(p.entries(), func(f *contract.Function) bool {
		return f.Input() != nil && (f.Parses || f.Role == contract.Attach) && p.side != contract.Writer
	})
}

func (p *plan) why(lines, total int) string {
	entries := p.entries()
	main := slices.MaxFunc(entries, func(a, b *contract.Function) int { return cmp.Compare(a.Lines, b.Lines) })
	reason := main.Name + when(len(entries) > 1, fmt.Sprintf(" and %d more entry points", len(entries)-1)) + " can be given outside bytes"
	if !p.readsPayload() {
		reason = p.subject() + " is built up by sequences of calls"
	}
	return fmt.Sprintf("%s. With %d calls around that, it can reach %.1f%% of the library's code that no earlier target can.", reason, len(p.calls), 100*float64(lines)/float64(max(1, total)))
}

// candidates returns a plan for each side of each object, and one for the parsers of no object.
func candidates(model *contract.Model, focus Focus) []*plan {
	var plans []*plan
	add := func(name string, entries []*contract.Function) {
		target := Target{Name: name}
		if slices.ContainsFunc(plans, func(p *plan) bool { return p.target.Name == name }) { // a struct of C and the class around it
			target.Name = fmt.Sprint(name, "_", len(plans)+1)
		}
		for _, f := range entries {
			if !slices.Contains(focus.Exclude, f.ID) {
				target.Entry = append(target.Entry, f.ID)
			}
		}
		if p, err := newPlan(model, target); err == nil { // an error only means that this is no candidate
			plans = append(plans, p)
		}
	}
	for _, o := range model.Objects {
		sides := []contract.Side{""}
		if slices.ContainsFunc(model.With(contract.Create, o.Name), func(f *contract.Function) bool { return f.Side != "" }) {
			sides = []contract.Side{contract.Reader, contract.Writer}
		}
		for _, side := range sides {
			add(label(strings.TrimSuffix(strings.TrimSuffix(api.Unqualified(o.Name), "_s"), "_t")+"_"+string(side)), entriesOf(model, o.Name, side))
		}
	}
	// An object that only holds data is no root while another takes the payload: it gets its calls there.
	// Nor is one that has no calls to build it up.
	if slices.ContainsFunc(plans, (*plan).readsPayload) {
		plans = slices.DeleteFunc(plans, func(p *plan) bool {
			return !p.readsPayload() && (!model.IsMachine(p.root) || len(p.calls) == 0 && len(p.stages) < 2)
		})
	}
	parsers := plainestFirst(model, slices.DeleteFunc(model.With(contract.Use, ""), func(f *contract.Function) bool { return !f.Parses || f.Obstacle() != "" }))
	if len(parsers) == 0 && len(plans) == 0 {
		parsers = slices.DeleteFunc(model.With(contract.Use, ""), func(f *contract.Function) bool {
			return f.Param(contract.Bytes, contract.Text, contract.Block) == nil || f.Obstacle() != ""
		})
	}
	if len(parsers) > 0 {
		add(label(parsers[0].Name)+"_calls", parsers)
	}
	return plans
}

// entriesOf lists the functions of an object's stages.
func entriesOf(model *contract.Model, object string, side contract.Side) []*contract.Function {
	if usesClasses(model, object) {
		return classEntries(model, object)
	}
	p := &plan{Model: model, root: object, side: side}
	p.findScope()
	constructors := p.ways(object, contract.Create)
	if parsers := slices.DeleteFunc(slices.Clone(constructors), func(f *contract.Function) bool { return !f.Parses }); len(parsers) > 0 &&
		(!model.IsMachine(object) || len(p.ways(object, contract.Attach, contract.Feed)) == 0 && model.Object(object).Stream == nil) {
		constructors = parsers
	}
	return slices.Concat(constructors, p.ways(object, contract.Attach), p.ways(object, contract.Feed), p.ways(object, contract.Drive, contract.Pull))
}

// plainestFirst sorts the ways to do one job, so that zero picks the fastest and most usual.
func plainestFirst(model *contract.Model, functions []*contract.Function) []*contract.Function {
	rank := func(f *contract.Function) int {
		kinds := []contract.Kind{contract.Bytes, contract.Source, contract.Sink, contract.Text, contract.Output, contract.File, contract.Descriptor, contract.Path, contract.Block}
		if p := cmp.Or(f.Input(), f.Param(kinds[2], kinds[4], kinds[5], kinds[6], kinds[7])); p != nil {
			return slices.Index(kinds, p.Kind)
		}
		return 0
	}
	idle := func(f *contract.Function) int { // a sample with zeros after it must get parsed
		if f.Parses {
			return 0
		}
		return 1
	}
	uses := map[*contract.Function]int{}
	for _, f := range functions {
		for _, order := range model.Orders {
			if slices.Contains(order, f.Name) {
				uses[f]++
			}
		}
	}
	needs := func(f *contract.Function) int {
		return len(slices.DeleteFunc(slices.Clone(f.Params), func(p contract.Param) bool { return p.Kind != contract.Handle && p.Kind != contract.Filled }))
	}
	slices.SortStableFunc(functions, func(a, b *contract.Function) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), idle(a)-idle(b), cmp.Compare(needs(a), needs(b)), cmp.Compare(uses[b], uses[a]), cmp.Compare(len(a.Params), len(b.Params)))
	})
	return functions
}

// adoptLeftovers gives the first target the objects that no target handles, and the functions of none.
func adoptLeftovers(model *contract.Model, chosen []*plan) {
	target := chosen[0].target
	for _, o := range model.Objects {
		if !model.IsMachine(o.Name) && !slices.ContainsFunc(chosen, func(p *plan) bool { return slices.Contains(p.scope, o.Name) }) {
			target.Extra = append(target.Extra, o.Name)
		}
	}
	if !slices.ContainsFunc(chosen, func(p *plan) bool { return p.root == "" }) {
		target.Extra = append(target.Extra, "")
	}
	if p, err := newPlan(model, target); err == nil {
		chosen[0] = p
	}
}

func (p *plan) preferred(prefer []string) []string {
	var ids []string
	for _, f := range p.functions() {
		if (slices.Contains(prefer, f.ID) || slices.Contains(prefer, f.Name)) && !slices.Contains(ids, f.ID) {
			ids = append(ids, f.ID)
		}
	}
	return ids
}

// aim keeps the targets that call preferred functions, most first, and adds the minimal one.
func aim(chosen []*plan, prefer []string) []Target {
	var targets []Target
	for _, p := range chosen {
		target := p.target
		if target.Aim = p.preferred(prefer); len(target.Aim) > 0 {
			target.Why += fmt.Sprintf(" It calls %d functions that nothing has reached, such as %s.", len(target.Aim), target.Aim[0])
		}
		if len(prefer) == 0 || len(target.Aim) > 0 {
			targets = append(targets, target)
		}
	}
	slices.SortStableFunc(targets, func(a, b Target) int { return cmp.Compare(len(b.Aim), len(a.Aim)) })
	for _, f := range chosen[0].entries() {
		minimal := Target{Name: label(f.Name), Entry: []string{f.ID}, Minimal: true, Weight: 1,
			Why: f.Name + " is the main entry point, and a harness of it alone is the fastest way to its bugs."}
		if p, err := newPlan(chosen[0].Model, minimal); err == nil && p.isMinimal() && f.Parses && (len(prefer) == 0 || slices.Contains(prefer, f.ID)) {
			if len(chosen) == 1 && len(chosen[0].entries()) == 1 && !slices.ContainsFunc(chosen[0].calls, func(g *contract.Function) bool { return g != f }) {
				return []Target{minimal} // there is nothing else to call
			}
			return append(targets, minimal)
		}
	}
	return targets
}

// label turns a name into one for a harness. A first word of one letter joins the next: xFile gives xfile.
func label(name string) string {
	words := ctext.Words(name)
	if len(words) > 1 && len(words[0]) == 1 && name[1] != '_' {
		words = slices.Replace(words, 0, 2, words[0]+words[1])
	}
	return strings.Join(words, "_")
}
