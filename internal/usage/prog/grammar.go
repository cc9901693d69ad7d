package prog

import (
	"bytes"
	"slices"
)

// Grammar is all the Programs that one harness can run.
type Grammar struct {
	Program
	Subject string    `json:"subject"` // what it fuzzes, in words
	Rules   []Routine `json:"rules,omitempty"`
	Lists   []List    `json:"lists,omitempty"`
}

// List is constants of one type.
type List struct {
	Name   string   `json:"name"`
	Type   Type     `json:"type"`
	Values []string `json:"values"`
}

// Marker, in a payload, starts a second one. That is what the shared variable Second holds at
// first, if a grammar has it. Without the marker it holds the whole payload.
const (
	Marker = "\n--8<--\n"
	Second = "second_payload"
)

// Rule returns the rule of a name, or nil.
func (g *Grammar) Rule(name string) *Routine {
	return find(g.Rules, func(r *Routine) bool { return r.Name == name })
}

// List returns the list of a name, or nil.
func (g *Grammar) List(name string) *List {
	return find(g.Lists, func(l *List) bool { return l.Name == name })
}

// Decode returns the Program that the harness runs on an input of these parts. Only the steps
// that come from its slots can be cut.
func (g *Grammar) Decode(payload, options []byte, slots [][]byte) Program {
	d, p := decoder{Grammar: g, payload: payload, choices: options}, Program{Library: g.Library}
	if g.Variable(Second) != nil {
		first, second, divided := bytes.Cut(payload, []byte(Marker))
		if d.payload = first; !divided {
			second = payload
		}
		p.Steps = []Step{{Value: Named(OpAssign, Second, Bytes(second)), Needed: true}}
	}
	for _, s := range g.Steps {
		if s.Action != EachSlot {
			for _, decoded := range d.steps([]Step{s}) {
				decoded.Needed = true
				p.Steps = append(p.Steps, decoded)
			}
			continue
		}
		for _, slot := range slots {
			inner := d
			inner.choices = slot
			p.Steps = append(p.Steps, inner.steps(s.Then)...)
		}
	}
	return p
}

// decoder fills holes as the helpers in a harness's source do.
type decoder struct {
	*Grammar
	payload, choices []byte
	item             int
}

func (d decoder) steps(steps []Step) (decoded []Step) {
	for _, s := range steps {
		switch s.Action {
		case Run:
			decoded = append(decoded, d.run(s.Value)...)
		case Choose:
			number := int(d.value(s.Value).Int)
			chosen := find(s.Cases, func(c *Case) bool { return c.Number == number })
			if chosen == nil {
				return decoded
			}
			decoded = append(decoded, d.steps(chosen.Steps)...)
		case EachItem:
			for d.item = range d.List(s.Name).Values {
				decoded = append(decoded, d.steps(s.Then)...)
			}
		default:
			if s.Value.Op != "" {
				s.Value = d.value(s.Value)
			}
			if s.Then, s.Else = d.steps(s.Then), d.steps(s.Else); len(s.Then) > 0 || s.Action != If && s.Action != Try {
				decoded = append(decoded, s)
			}
		}
	}
	return decoded
}

func (d decoder) run(applied Value) []Step {
	rule, inner := d.Rule(applied.Name), d
	inner.choices = d.choices[applied.At:]
	var steps []Step
	for i, param := range rule.Params {
		steps = append(steps, Let(param.Name, d.value(applied.Args[i])))
	}
	if steps = append(steps, inner.steps(rule.Steps)...); len(steps) == 0 {
		return nil
	}
	return []Step{{Action: Block, Then: steps}}
}

func (d decoder) value(v Value) Value { return v.rewrite(d.fill) }

func (d decoder) fill(v Value) Value {
	choice := d.choices[v.At:]
	switch list := d.List(v.Name); v.Op {
	case OpPayload:
		return Bytes(d.payload)
	case OpChoice:
		return Int(v.Int + int64(uint64(choice[0])%v.Count))
	case OpNumber:
		if v.Count == 0 {
			return Int(anyNumber(choice))
		}
		return Int(v.Int + int64(uint64(anyNumber(choice))%v.Count))
	case OpFraction:
		if choice[1] == 0 {
			return Value{Op: OpReal, Real: float64(choice[0]) / 100}
		}
		return Value{Op: OpReal, Real: float64(anyNumber(choice))}
	case OpOneOf:
		return Constant(list.Values[int(choice[0])%len(list.Values)], list.Type)
	case OpItem:
		return Constant(list.Values[d.item], list.Type)
	case OpSomeOf:
		return someOf(list, choice)
	case OpAnyBytes:
		if choice[0] == 0 {
			return v.Args[0]
		}
		return Bytes(anyBytes(d.payload, choice))
	case OpApply:
		d.choices = choice
		return d.value(d.Rule(v.Name).Steps[0].Value)
	default:
		return v
	}
}

// anyNumber takes the first byte for the number. The second can shift it, take one off and negate it.
func anyNumber(choice []byte) int64 {
	number := int64(uint64(choice[0])<<(choice[1]&63)) - int64(choice[1]>>6&1)
	if choice[1]&128 != 0 {
		return -number
	}
	return number
}

func someOf(list *List, bits []byte) Value {
	var flags []Value
	for i, flag := range list.Values {
		if bits[i/8]>>(i%8)&1 != 0 {
			flags = append(flags, Constant(flag, list.Type))
		}
	}
	if len(flags) == 0 {
		return Int(0)
	}
	return Join(OpUnion, flags...)
}

// anyBytes returns a word of the payload for a first byte below 128, and else a slice of it.
func anyBytes(payload, choice []byte) []byte {
	if choice[0] >= 128 {
		rest := payload[int(choice[0]-128)%(len(payload)+1):]
		return rest[:min(len(rest), int(choice[1]))]
	}
	alphanumeric := func(b byte) bool { return '0' <= b && b <= '9' || 'a' <= b|32 && b|32 <= 'z' }
	until := func(text []byte, stop func(byte) bool) int {
		if i := slices.IndexFunc(text, stop); i >= 0 {
			return i
		}
		return len(text)
	}
	var word []byte
	for range choice[0] {
		payload = payload[until(payload, alphanumeric):]
		end := until(payload, func(b byte) bool { return !alphanumeric(b) && b != '_' })
		word, payload = payload[:end], payload[end:]
	}
	return word
}
