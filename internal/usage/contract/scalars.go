package contract

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"harrow/internal/library/api"
)

// constant is a public enumerator or integer macro.
type constant struct {
	expression string
	value      int64
	group      int // those of one enumeration or run of macros share it
	position   int
}

func constantsOf(index *api.Index) map[string]constant {
	all := map[string]constant{}
	for i, enum := range index.Enums {
		for _, c := range enum.Values {
			all[api.Unqualified(c.Name)] = constant{c.Name, c.Value, -1 - i, len(all)}
		}
	}
	for _, m := range index.Macros {
		if _, known := all[m.Name]; m.Value != nil && !known {
			all[m.Name] = constant{m.Expression(), *m.Value, m.Group, len(all)}
		}
	}
	return all
}

var (
	sentinel  = regexp.MustCompile(`(?i)(^|_)(max\w*|last|count|num|mask|all|next|size|invalid|reserved\w*)$|_(MAX|NUM)_`)
	flagsName = vocabulary(`flags? options? opts mask features`)
	vouching  = regexp.MustCompile(`_NO_\w+_CHECK$|_UNCHECKED|_TRUSTED|_(NULL?|ZERO)_?TERM`) // the caller answers for the input
	upperCase = regexp.MustCompile(`\b[A-Z][A-Z\d]*_\w+`)
)

func (in *inference) enumerators(t api.Type) []string {
	var names []string
	for _, enum := range in.index.Enums {
		if t.Base == api.Enumerated && t.Pointers == 0 && enum.Name == t.Name {
			for _, c := range enum.Values {
				names = append(names, c.Name)
			}
		}
	}
	return names
}

// globalsOf returns pointers to the exported structs of a type, by the macros that name them if
// there are any. The library's default comes first, and then those that the project uses most.
func (in *inference) globalsOf(name string) []string {
	var values []string
	uses := map[string]int{}
	for _, g := range in.index.Globals {
		if g.Type.Base != api.Struct || g.Type.Name != name || g.Type.Pointers > 0 {
			continue
		}
		value := "&" + g.Name
		if i := slices.IndexFunc(in.index.Macros, func(m api.Macro) bool { return strings.Trim(m.Body, "() ") == value }); i >= 0 {
			value = in.index.Macros[i].Name
		}
		values, uses[value] = append(values, value), in.mentions(strings.TrimPrefix(value, "&"))
		if slices.ContainsFunc(in.index.Globals, func(pointer api.Global) bool { return pointer.Initial == g.Name }) {
			uses[value] = math.MaxInt
		}
	}
	slices.SortStableFunc(values, func(a, b string) int { return cmp.Compare(uses[b], uses[a]) })
	return values
}

// exportedGlobals: the library exports the structs to pass, and nothing makes more.
func (in *inference) exportedGlobals(f *Function) {
	for _, p := range open(f.Params) {
		if p.Type.Pointers != 1 || p.Type.Base != api.Struct {
			continue
		}
		if values := in.globalsOf(p.Type.Name); len(values) > 0 && !in.isAllocated(p.Type.Name) {
			p.Kind, p.Object, p.Values = Choice, p.Type.Name, values
		}
	}
}

var (
	limitName   = vocabulary(`(mem)?limits? max maximum`)
	memoryLimit = vocabulary(`^mem(ory)?\s?limit$ ^max\smem(ory)?$`)
	seedName    = vocabulary(`seed salt`)
	// limits keep one input fast, yet let it reach the code. The first that matches counts.
	limits = []struct {
		name  *regexp.Regexp
		value string
	}{
		{vocabulary(`depth nest nesting level recursion`), "64"},
		{vocabulary(`width height`), "256"},
		{vocabulary(`mem(ory|limit)? malloc alloc bytes`), "32 << 20"},
		{regexp.MustCompile(``), "10000"},
	}
)

func (p *Param) limitBy(name words) {
	for _, l := range limits {
		if p.Kind == "" && name.has(l.name) {
			p.Kind, p.Values = Choice, []string{l.value}
		}
	}
}

// limit: a bound on time or memory is always set, and small. A hash seed is fixed, so that runs repeat.
func (in *inference) limit(f *Function) {
	seeds := f.words.has(seedName) && !f.words.has(getting)
	setter := f.Role == Use && (seeds || f.words.has(setting) && f.words.has(limitName)) &&
		!slices.ContainsFunc(f.Params, func(p Param) bool { return p.Kind != Handle && !isInteger(p.Type) })
	for _, p := range open(f.Params) {
		if !isInteger(p.Type) || !setter && !p.words.has(memoryLimit) {
			continue
		}
		if p.limitBy(p.words + " " + f.words); setter {
			f.Role = Setup
		}
	}
	for i := range f.Params {
		if p := &f.Params[i]; p.Kind == Out && p.words.has(memoryLimit) {
			p.Values = []string{"32 << 20"}
		}
	}
}

var (
	lastName   = vocabulary(`final last eof finish terminate done`)
	finishName = vocabulary(`finish`)
	runName    = vocabulary(`run no\sflush continue process`)
)

// lastPiece: a parameter tells the function that no more input will follow.
func (in *inference) lastPiece(f *Function) {
	for i, p := range open(f.Params) {
		if !p.Type.IsScalar() || f.Object == "" {
			continue
		}
		if f.Param(Bytes) != nil && p.words.has(lastName) {
			p.Kind, p.Values = Last, []string{"0", "1"}
		} else if in.stream(f.Object) != nil {
			values := slices.Concat(in.enumerators(p.Type), in.related(f, i, p))
			run := slices.IndexFunc(values, func(v string) bool { return split(v).has(runName) })
			finish := slices.IndexFunc(values, func(v string) bool { return split(v).has(finishName) })
			if run >= 0 && finish >= 0 {
				p.Kind, p.Values = Last, []string{values[run], values[finish]}
			}
		}
	}
}

// constants: an enumeration, or an integer that meets public constants, takes one of them. If
// it is tested bit by bit, it takes any set of them.
func (in *inference) constants(f *Function) {
	for i, p := range open(f.Params) {
		in.constantsFor(p, in.related(f, i, p))
		// Its neighbours may be no value of this parameter at all, so the plain choice is one that the project makes.
		usual := slices.IndexFunc(p.Values, func(v string) bool { return slices.Contains(in.passed(f, i), macroName(v)) })
		if p.Kind == Choice && p.Type.Base != api.Enumerated && usual > 0 {
			p.Values[0], p.Values[usual] = p.Values[usual], p.Values[0]
		}
	}
}

func (in *inference) constantsFor(p *Param, related []string) {
	const maxFlags = 24
	if !p.Type.IsScalar() || p.Type.Base == api.Real {
		return
	}
	if values := in.enumerators(p.Type); len(values) > 0 {
		p.Kind, p.Values = Choice, slices.DeleteFunc(values, func(v string) bool { return v != values[0] && sentinel.MatchString(v) })
		if bits := in.bitsOf(in.singleBits(p.Values)); p.is(api.Masked) && len(bits) > 1 {
			p.Kind, p.Values = Flags, bits[:min(len(bits), maxFlags)]
		}
		return
	}
	if slices.ContainsFunc(p.Type.Aliases, isBoolName) || p.is(api.LoopBound|api.AllocationSize) || p.words.has(lengthName) || p.words.has(dimensionName) || p.words.has(effortName) {
		return
	}
	if bits := in.bitsOf(related); len(bits) > 0 && (p.is(api.Masked) && len(bits) > 1 || p.words.has(flagsName)) {
		// A flag that a well-tested library never passes itself is not meant for callers.
		if used := slices.DeleteFunc(slices.Clone(bits), func(v string) bool { return in.mentions(macroName(v)) == 0 }); len(used)*3 >= len(bits)*2 {
			bits = used
		}
		p.Kind, p.Values = Flags, bits[:min(len(bits), maxFlags)]
	} else if len(related) > 1 && p.Type.Bits <= 32 && !slices.ContainsFunc(related, func(v string) bool { return in.valueOf(v) > math.MaxUint16 }) {
		p.Kind, p.Values = Choice, related
	}
}

// bitsOf returns the constants that a harness may set as flags.
func (in *inference) bitsOf(values []string) []string {
	return slices.DeleteFunc(slices.Clone(values), func(v string) bool { return in.valueOf(v) <= 0 || vouching.MatchString(v) })
}

// singleBits returns the flags of an enumeration. One that counts has few powers of two among its values.
func (in *inference) singleBits(values []string) []string {
	bits := slices.DeleteFunc(slices.Clone(values), func(v string) bool { return in.valueOf(v) <= 0 || in.valueOf(v)&(in.valueOf(v)-1) != 0 })
	if len(bits) < 4 || 4*len(bits) < 3*len(values) {
		return nil
	}
	return bits
}

func macroName(expression string) string {
	name, _, _ := strings.Cut(api.Unqualified(expression), "(")
	return name
}

func (in *inference) valueOf(expression string) int64 {
	return in.constant[macroName(expression)].value
}

// related returns the constants that a parameter is tested against, given, or documented with, and their neighbours.
func (in *inference) related(f *Function, position int, p *Param) []string {
	names := slices.Concat(p.facts.Constants, in.passed(f, position))
	if p.words.has(flagsName) && len(p.facts.Constants) == 0 {
		names = append(names, slices.DeleteFunc(upperCase.FindAllString(f.facts.Comment, -1), func(name string) bool {
			return in.constant[name].group <= 0 || in.constant[name].expression != name
		})...)
	}
	return in.withNeighbours(names)
}

func (in *inference) withNeighbours(names []string) []string {
	const maxGroup = 32
	groups, sizes := map[int]bool{}, map[int]int{}
	for _, name := range names {
		if c, ok := in.constant[name]; ok && !sentinel.MatchString(name) {
			groups[c.group] = true
		}
	}
	if len(groups) == 0 {
		return nil
	}
	for _, c := range in.constant {
		sizes[c.group]++
	}
	var found []constant
	for name, c := range in.constant {
		if groups[c.group] && !sentinel.MatchString(name) && (sizes[c.group] <= maxGroup || slices.Contains(names, name)) {
			found = append(found, c)
		}
	}
	slices.SortFunc(found, func(a, b constant) int { return cmp.Compare(a.position, b.position) })
	var values []string
	seen := map[int64]bool{}
	for _, c := range found {
		if !seen[c.value] {
			seen[c.value], values = true, append(values, c.expression)
		}
	}
	return values
}

var (
	dimensionName = vocabulary(`width height w h rows cols columns stride`)
	effortName    = vocabulary(`preset level effort threads`)
)

// number: any other scalar is small, unless the function looks at it or merely keeps it. One
// that is trusted as an index has a range that no rule can know.
func (in *inference) number(f *Function) {
	for i, p := range open(f.Params) {
		trusted := p.is(api.UncheckedIndex) && !p.is(api.Compared|api.Masked)
		orphan := p.words.has(lengthName) && f.words.has(driving) && f.Object != "" && f.Role != Create // of a buffer that an earlier call gave
		if !p.Type.IsScalar() || trusted || orphan {
			continue
		}
		numberFor(p)
		literals := slices.DeleteFunc(slices.Clone(in.passed(f, i)), func(value string) bool { return value[0] > '9' || value[0] < '0' })
		positive := len(literals) > 1 && !slices.Contains(literals, "0") || p.is(api.Lessened) && !p.is(api.Compared) ||
			p.is(api.AllocationSize) && f.Role == Create || p.words.has(limitName)
		if p.Max != nil && *p.Max > 1 && !p.is(api.NullChecked) && positive {
			p.Min = new(int64(1))
		}
		if f.Param(Block, Ample, Rows) != nil && p.Type.Base == api.Integer {
			p.Min, p.Max = new(int64(0)), new(int64(15)) // a product of three stays inside the block
		}
	}
}

func numberFor(p *Param) {
	p.Kind = Number
	limited := slices.ContainsFunc(p.facts.Constants, sentinel.MatchString) && !p.is(api.AllocationSize)
	costly := p.is(api.LoopBound|api.AllocationSize) || p.words.has(lengthName) || p.words.has(dimensionName)
	switch {
	case p.Type.Base == api.Real:
	case p.Type.Base == api.Bool || slices.ContainsFunc(p.Type.Aliases, isBoolName):
		p.Min, p.Max = new(int64(0)), new(int64(1))
	case p.words == "preset" || p.words == "threads":
		p.Min, p.Max = new(int64(0)), new(int64(2)) // the higher ones only cost time and memory
	case p.words.has(flagsName) && p.Type.Bits > 16:
		p.Min, p.Max = new(int64(0)), new(int64(math.MaxUint16))
	case p.words.has(effortName) && p.is(api.Compared): // it knows its own limit
		p.Min, p.Max = new(int64(0)), new(int64(15))
	case p.words.has(effortName):
		p.Min, p.Max = new(int64(0)), new(int64(9))
	case !p.Type.Unsigned && !p.is(api.NullChecked) && (p.words.has(indexName) || p.words.has(countName)):
		p.Min, p.Max = new(int64(0)), new(int64(math.MaxUint8)) // it never asks whether this is negative
	case p.Type.Bits == 64 && (limited || !costly && !p.is(api.Masked)), p.Type.Bits == 32 && !costly && p.is(api.Compared):
	default:
		p.Min, p.Max = new(int64(0)), new(int64(math.MaxUint8))
	}
}

func isBoolName(name string) bool { return strings.Contains(strings.ToLower(name), "bool") }
