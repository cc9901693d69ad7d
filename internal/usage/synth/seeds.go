package synth

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"unicode/utf16"

	"harrow/internal/usage/contract"
	"harrow/internal/usage/layout"
	"harrow/internal/usage/prog"
)

// Every seed is run once, so their number is bounded.
const (
	maxLiterals   = 3000
	maxSeedBytes  = 24 << 20
	smallPayload  = 8 << 10 // those up to this size are also tried with other choices
	seedsPerWay   = 60
	seedsPerStage = 2400
	seedsPerCall  = 4
	randomSeeds   = 600
	widePayloads  = 300
	orderedSeeds  = 200
)

// Seeds returns candidate inputs for a target's harness: the samples and the strings of the
// project's tests as they are, and then some of them with other choices and with calls.
func Seeds(model *contract.Model, target Target, l layout.Layout, samples [][]byte) [][]byte {
	s := seeder{layout: l, random: rand.New(rand.NewPCG(1, 2))}
	literals := s.spread(literalPayloads(model, l.TrailerSize() > 0), maxLiterals)
	for _, sample := range samples { // which count towards no limit: the user may have named them
		s.seeds = append(s.seeds, l.Seed(sample))
	}
	payloads := slices.Clone(literals)
	if model.UTF16 {
		payloads = append(payloads, widened(s.spread(literals, widePayloads))...)
	}
	for _, payload := range payloads {
		s.add(payload, make([]byte, l.TrailerSize()))
	}
	p, err := newPlan(model, target)
	if err != nil || l.SlotSize != slotSize || l.Options <= slotSize {
		return s.seeds // the layout is not ours, so its choices mean nothing here
	}
	s.plan, s.sources = p, [][][]byte{small(samples), small(literals)}
	s.sources = slices.DeleteFunc(s.sources, func(payloads [][]byte) bool { return len(payloads) == 0 })
	if len(s.sources) == 0 {
		s.sources = [][][]byte{{[]byte("one 2 three")}}
	}
	s.calls = slices.DeleteFunc(slices.Clone(l.Calls), func(c layout.Call) bool { return c.Disabled != "" })
	s.everyWay()
	s.everyCall()
	s.usualOrders()
	s.roundTrips()
	s.mixtures()
	s.pairs()
	return s.seeds
}

func small(payloads [][]byte) [][]byte {
	return slices.DeleteFunc(slices.Clone(payloads), func(p []byte) bool { return len(p) > smallPayload })
}

// literalPayloads makes a payload of the strings of each statement: the first, and the next as the second payload.
func literalPayloads(model *contract.Model, divided bool) [][]byte {
	var payloads [][]byte
	for _, group := range model.Literals {
		if len(group) > 1 && divided {
			payloads = append(payloads, slices.Concat(group[0], []byte(prog.Marker), group[1]))
		} else {
			payloads = append(payloads, group[0])
		}
		if longest := slices.MaxFunc(group, func(a, b []byte) int { return len(a) - len(b) }); len(longest) > max(len(group[0]), 16) {
			payloads = append(payloads, longest)
		}
	}
	return payloads
}

// widened returns ASCII payloads in UTF-16, of alternating byte order.
func widened(payloads [][]byte) [][]byte {
	var wide [][]byte
	for i, payload := range payloads {
		payload, _, _ = bytes.Cut(payload, []byte(prog.Marker))
		order := []binary.AppendByteOrder{binary.LittleEndian, binary.BigEndian}[i%2]
		var encoded []byte
		for _, unit := range utf16.Encode([]rune("\ufeff" + string(payload))) {
			encoded = order.AppendUint16(encoded, unit)
		}
		wide = append(wide, encoded)
	}
	return wide
}

type seeder struct {
	*plan
	layout  layout.Layout
	random  *rand.Rand
	sources [][][]byte // samples and literals take turns, however many there are of each
	calls   []layout.Call
	seeds   [][]byte
	size    int
}

func (s *seeder) add(payload, trailer []byte) {
	if s.size += len(payload) + len(trailer); s.size <= maxSeedBytes {
		s.seeds = append(s.seeds, slices.Concat(payload, trailer))
	}
}

func (s *seeder) spread(payloads [][]byte, count int) [][]byte {
	payloads = slices.Clone(payloads)
	if len(payloads) > count {
		s.random.Shuffle(len(payloads), func(i, j int) { payloads[i], payloads[j] = payloads[j], payloads[i] })
	}
	return payloads[:min(len(payloads), count)]
}

func (s *seeder) payload() []byte {
	source := s.sources[s.random.IntN(len(s.sources))]
	return source[s.random.IntN(len(source))]
}

// scatter fills arguments with the small numbers that most choices are.
func (s *seeder) scatter(arguments []byte) {
	for i := range arguments {
		arguments[i] = byte(s.random.IntN([]int{1, 1, 1, 4, 4, 16, 64, 256}[s.random.IntN(8)]))
	}
}

// trailer makes the calls, with scattered arguments.
func (s *seeder) trailer(calls ...layout.Call) []byte {
	trailer := make([]byte, s.layout.TrailerSize())
	for i, call := range calls[:min(len(calls), s.layout.Slots)] {
		slot := trailer[s.layout.Options+i*slotSize:][:slotSize]
		slot[0] = byte(call.Number)
		s.scatter(slot[1:])
	}
	return trailer
}

func (s *seeder) everyWay() {
	for i, stage := range s.stages {
		for way := range s.choices(stage) {
			for n := range min(seedsPerWay, seedsPerStage/s.choices(stage)) {
				trailer := s.trailer()
				options := trailer[optionsOf(i, s.layout):][:slotSize]
				if options[0] = byte(way); n%2 == 1 || way == 0 {
					s.scatter(options[1:])
				}
				s.add(s.payload(), trailer)
			}
		}
	}
	if root := s.Object(s.root); root != nil && len(root.Settings) > 0 {
		for range seedsPerStage / 8 {
			trailer := s.trailer(s.some()...)
			s.scatter(trailer[s.layout.Options-slotSize:][:slotSize])
			s.add(s.payload(), trailer)
		}
	}
	if s.validator != nil {
		for n := range len(s.validator.Params[0].Values) * seedsPerWay / 3 {
			trailer := s.trailer(s.some()...)
			trailer[s.layout.Options-slotSize] = byte(n % len(s.validator.Params[0].Values))
			s.add(s.payload(), trailer)
		}
	}
}

// everyCall makes each call a few times, after one that gives it a second object. The calls
// that take bytes of their own get every second payload that the tests have.
func (s *seeder) everyCall() {
	var consumer *contract.Function
	for _, call := range s.calls {
		f := s.Function(call.Function)
		if f == nil {
			continue
		}
		for range seedsPerCall {
			s.addCalls(append(s.providers(f), call))
		}
		if f.Parses && slices.Equal(f.Takes()[:min(1, len(f.Takes()))], []string{s.root}) && f.Role == contract.Use && (consumer == nil || s.isPlainer(f, consumer)) {
			consumer = f
		}
	}
	if consumer == nil {
		return
	}
	calls := append(s.providers(consumer), s.calls[slices.IndexFunc(s.calls, func(c layout.Call) bool { return c.Function == consumer.ID })])
	for _, seed := range s.seeds {
		if payload, trailer := s.layout.Split(seed); bytes.Contains(payload, []byte(prog.Marker)) && !slices.ContainsFunc(trailer, func(b byte) bool { return b != 0 }) {
			for i, call := range calls[:min(len(calls), s.layout.Slots)] {
				trailer[s.layout.Options+i*slotSize] = byte(call.Number)
			}
		}
	}
}

func (s *seeder) isPlainer(a, b *contract.Function) bool {
	return plainestFirst(s.Model, []*contract.Function{b, a})[0] == a
}

func (s *seeder) callsOf(fits func(*contract.Function) bool) []layout.Call {
	return slices.DeleteFunc(slices.Clone(s.calls), func(c layout.Call) bool { return s.Function(c.Function) == nil || !fits(s.Function(c.Function)) })
}

// providers picks calls that give f the objects which no stage makes, and that must come before it.
func (s *seeder) providers(f *contract.Function) []layout.Call {
	if s.classes {
		return s.classProviders(f, 0)
	}
	var calls []layout.Call
	pick := func(fits func(*contract.Function) bool) {
		if found := s.callsOf(fits); len(found) > 0 {
			calls = append(calls, found[s.random.IntN(len(found))])
		}
	}
	for i, object := range f.Takes() {
		if !s.hasStage(contract.Create, object) || slices.Index(f.Takes(), object) < i {
			pick(func(g *contract.Function) bool { return g.Gives() == object && g.Role == contract.Create })
		}
	}
	pick(func(g *contract.Function) bool { return g.Name == f.Closes || slices.Contains(f.After, g.ID) })
	return calls
}

// addCalls adds a seed that makes the calls. If one of them is a step, nothing drives the object first.
func (s *seeder) addCalls(calls []layout.Call) {
	trailer := s.trailer(calls...)
	steps := slices.ContainsFunc(calls, func(c layout.Call) bool { return s.Function(c.Function).Role == contract.Step })
	for i, stage := range s.stages {
		options := trailer[optionsOf(i, s.layout):][:slotSize]
		if s.random.IntN(3) == 0 {
			s.scatter(options)
		}
		if steps && s.choices(stage) > len(stage.ways) && s.random.IntN(3) > 0 {
			options[0] = byte(len(stage.ways))
		}
	}
	s.add(s.payload(), trailer)
}

// usualOrders repeats the sequences of the project's tests and examples.
func (s *seeder) usualOrders() {
	for n := 0; n < orderedSeeds && len(s.layout.Orders) > 0; n++ {
		var calls []layout.Call
		for _, number := range s.layout.Orders[n%len(s.layout.Orders)] {
			calls = append(calls, s.callsNumbered(number)...)
		}
		s.addCalls(calls)
	}
}

func (s *seeder) callsNumbered(number int) []layout.Call {
	return slices.DeleteFunc(slices.Clone(s.calls), func(c layout.Call) bool { return c.Number != number || s.Function(c.Function) == nil })
}

// some picks a few calls, each with its providers. Half are among those that the target aims at.
func (s *seeder) some() (calls []layout.Call) {
	aimed := slices.DeleteFunc(slices.Clone(s.calls), func(c layout.Call) bool { return !slices.Contains(s.target.Aim, c.Function) })
	for n := s.random.IntN(1 + s.layout.Slots*3/5); n >= 0 && len(s.calls) > 0; n-- {
		call := s.calls[s.random.IntN(len(s.calls))]
		if len(aimed) > 0 && n%2 == 0 {
			call = aimed[s.random.IntN(len(aimed))]
		}
		if f := s.Function(call.Function); f != nil {
			calls = append(append(calls, s.providers(f)...), call)
		}
	}
	return calls
}

func (s *seeder) mixtures() {
	for range randomSeeds {
		s.addCalls(s.some())
	}
}
