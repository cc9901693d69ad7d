package example

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"harrow/internal/base/ctext"
)

// literal is a string or an array of bytes, with all the places where the example uses it.
type literal struct {
	kind  Kind // Text or Bytes
	value []byte
	line  int
	uses  []span // its name, or else each place where it is spelled out

	named   bool
	spelled []span // what is to be replaced where it stands
	sized   bool   // sizeof measures it, and not a pointer to it

	// A variable that it initializes is declared anew, so that it can take each run's payload.
	declaration         span
	name, newType, cast string
}

const textType = "const char *"

func (p program) literals() (all []literal) {
	for i := 0; i < len(p.tokens); i++ {
		l, at := p.literalAt(i)
		if i = at.last; len(l.value) == 0 || !p.trace(&l, at) {
			continue
		}
		// One that is spelled out twice, as in f("a", strlen("a")), is one.
		if same := slices.IndexFunc(all, func(other literal) bool { return !l.named && !other.named && bytes.Equal(other.value, l.value) }); same >= 0 {
			all[same].uses, all[same].spelled = append(all[same].uses, at), append(all[same].spelled, at)
		} else {
			all = append(all, l)
		}
	}
	return all
}

// literalAt reads the literal that begins at a token. If none does, it has no value.
func (p program) literalAt(i int) (l literal, at span) {
	l.line, at = int(p.at(i).Line), span{i, i}
	if p.at(i).Kind == ctext.String {
		for l.kind = Text; p.at(i).Kind == ctext.String; i++ {
			l.value, at.last = append(l.value, ctext.Unquote(p.at(i).Text)...), i
		}
		return l, at
	}
	if !p.is(i, "{") || !p.is(i-1, "=") || !p.is(i-2, "]") {
		return l, at
	}
	for j := i + 1; j < p.closer[i]; j += 2 {
		value, ok := ctext.Integer(p.at(j).Text)
		if p.at(j).Kind == ctext.Character {
			value, ok = ctext.Characters(p.at(j).Text)
		}
		if !ok || value < 0 || value > 255 || !p.is(j+1, ",", "}") {
			return literal{}, at
		}
		l.value = append(l.value, byte(value))
	}
	l.kind, at.last = Bytes, p.closer[i]
	return l, at
}

// trace finds a literal's name and uses. It reports whether a payload can take its place.
func (p program) trace(l *literal, at span) bool {
	start := p.start(at.first)
	switch {
	case p.at(start).Kind == ctext.Directive && !p.is(start+1, "define"), p.is(at.first-1, "extern"):
		return false
	case p.is(start+1, "define") && at.first == start+3 && p.at(at.last+1).Kind == ctext.EndDirective:
		l.named, l.sized, l.spelled, l.uses = true, true, []span{at}, p.mentions(start+2, len(p.tokens))
	case p.declare(l, start, at):
	case p.is(at.first-1, "=") && p.is(at.first-2, "]") && p.at(start+1).Kind == ctext.Identifier: // an array with room to spare, or not of bytes
		return false
	default:
		l.sized, l.spelled, l.uses = true, []span{at}, []span{at}
	}
	return true
}

// declare reads a statement of the form `TYPE name[] = LITERAL;` or `TYPE *name = LITERAL;`, or
// `CLASS name = LITERAL;` where that would be initialized only once.
func (p program) declare(l *literal, start int, at span) bool {
	if !p.is(at.first-1, "=") || !p.is(at.last+1, ";") {
		return false
	}
	name, isArray := at.first-2, p.is(at.first-2, "]")
	if isArray {
		if room, _ := ctext.Integer(p.at(name - 1).Text); p.is(name-2, "[") && room == int64(l.size()) {
			name--
		}
		if name -= 2; !p.is(name+1, "[") {
			return false
		}
	}
	var element []string
	pointers := 0
	for i := start; i < name; i++ {
		switch {
		case p.is(i, "*"):
			pointers++
		case p.at(i).Kind != ctext.Identifier && !p.is(i, "::"):
			return false
		case pointers == 0 && !p.is(i, "static", "constexpr"):
			element = append(element, p.at(i).Text)
		}
	}
	spell := func(words []string) string { return strings.ReplaceAll(strings.Join(words, " "), " :: ", "::") }
	switch {
	case len(element) == 0, l.kind == Bytes && !p.is(name-1, "char", "uint8_t", "int8_t"):
		return false
	case !isArray && slices.Contains(element, "auto"):
		l.newType, l.cast = textType, textType
	case isArray && pointers == 0, !isArray && pointers == 1:
		l.newType = spell(element) + " *"
		l.cast = l.newType
	case pointers == 0 && (p.within[start] < 0 || p.is(start, "static", "constexpr")):
		l.newType, l.cast = spell(slices.DeleteFunc(element, func(word string) bool { return word == "const" }))+" ", textType
	default:
		return false
	}
	end := len(p.tokens)
	if block := p.within[start]; block >= 0 {
		end = p.closer[block]
	}
	l.named, l.sized, l.uses = true, isArray, p.mentions(name, end)
	l.declaration, l.name = span{start, at.last}, p.at(name).Text
	return true
}

// size is what sizeof gives.
func (l literal) size() int {
	if l.kind == Text {
		return len(l.value) + 1
	}
	return len(l.value)
}

// mentions lists where a name comes again before a token, other than as a member.
func (p program) mentions(name, end int) (uses []span) {
	for i := name + 1; i < end; i++ {
		if p.is(i, p.at(name).Text) && !p.is(i-1, ".", "->") {
			uses = append(uses, span{i, i})
		}
	}
	return uses
}

// substitute puts the payload, or the name of its file, in a literal's place, and its length in the place of the literal's.
// The assignment is for a variable that cannot be given it where it is declared.
func (p program) substitute(l literal, kind Kind) (edits []edit, assignment string) {
	value, size := "fuzz_payload", "fuzz_size"
	switch kind {
	case Stream:
		return nil, ""
	case File:
		value = "fuzz_path"
	case Text:
		size = "(fuzz_size + 1)"
	case Bytes:
	}
	measure := func(at span) edit {
		if kind == Text && p.is(at.first-1, ",", "(", "=") && p.is(at.last+1, "-") && p.is(at.last+2, "1") && p.is(at.last+3, ",", ")", ";") {
			return edit{span{at.first, at.last + 2}, "fuzz_size"}
		}
		return edit{at, size}
	}
	for _, use := range l.uses {
		length, _ := ctext.Integer(p.at(use.last + 2).Text)
		beside := p.is(p.within[use.first], "(") && p.is(use.last+1, ",") && p.is(use.last+3, ",", ")")
		switch {
		case kind == File:
		case l.sized && p.is(use.first-2, "sizeof") && p.is(use.first-1, "(") && p.is(use.last+1, ")"):
			edits = append(edits, measure(span{use.first - 2, use.last + 1}))
		case l.sized && p.is(use.first-1, "sizeof") && !p.is(use.last+1, "["):
			edits = append(edits, measure(span{use.first - 1, use.last}))
		case beside && length == int64(len(l.value)):
			edits = append(edits, edit{span{use.last + 2, use.last + 2}, "fuzz_size"})
		case beside && length == int64(l.size()):
			edits = append(edits, edit{span{use.last + 2, use.last + 2}, size})
		}
	}
	for _, at := range l.spelled {
		edits = append(edits, edit{at, "((" + textType + ")" + value + ")"})
	}
	if l.name == "" {
		return edits, ""
	}
	assignment = fmt.Sprintf("%s = (%s)%s", l.name, l.cast, value)
	if p.within[l.declaration.first] < 0 {
		return append(edits, edit{l.declaration, "static " + l.newType + l.name}), assignment
	}
	return append(edits, edit{l.declaration, l.newType + assignment}), ""
}
