package example

import (
	"slices"
	"strings"

	"harrow/internal/base/ctext"
)

// program is an example as tokens. It is never compiled here, so what is misread shows when its harness is.
type program struct {
	source string
	tokens []ctext.Token
	within []int       // for each token, the innermost bracket that is open there, or -1
	closer map[int]int // of each opening bracket
}

// span is a run of tokens, with both its ends.
type span struct{ first, last int }

// edit replaces a run of tokens.
type edit struct {
	span
	text string
}

func parse(source string) program {
	p := program{source: source, tokens: slices.Collect(ctext.Tokens(source)), closer: map[int]int{}}
	open := -1
	for i := range p.tokens {
		if open >= 0 && p.is(i, ")", "]", "}") {
			p.closer[open], open = i, p.within[open]
		}
		if p.within = append(p.within, open); p.is(i, "(", "[", "{") {
			open, p.closer[i] = i, len(p.tokens)-1
		}
	}
	return p
}

// at returns a token, or a blank one beyond the ends.
func (p program) at(i int) ctext.Token {
	if i < 0 || i >= len(p.tokens) {
		return ctext.Token{}
	}
	return p.tokens[i]
}

func (p program) is(i int, texts ...string) bool { return slices.Contains(texts, p.at(i).Text) }

// start returns the first token of the statement or directive that holds a token.
func (p program) start(i int) int {
	for i > 0 && p.at(i).Kind != ctext.Directive && !p.is(i-1, ";", "{", "}") && p.at(i-1).Kind != ctext.EndDirective {
		i--
	}
	return i
}

// argument returns the function in whose call a token stands, and the position of its argument.
func (p program) argument(i int) (callee string, position int) {
	open := p.within[i]
	if !p.is(open, "(") {
		return "", 0
	}
	return p.at(open - 1).Text, p.commas(open, i)
}

// commas counts those of one bracket, up to a token.
func (p program) commas(open, end int) (count int) {
	for i := open + 1; i < end; i++ {
		if p.within[i] == open && p.is(i, ",") {
			count++
		}
	}
	return count
}

func (p program) apply(edits []edit) string {
	var text strings.Builder
	done := 0
	for _, e := range slices.SortedStableFunc(slices.Values(edits), func(a, b edit) int { return a.first - b.first }) {
		if from, last := p.at(e.first).Offset, p.at(e.last); from >= done {
			text.WriteString(p.source[done:from] + e.text)
			done = last.Offset + len(last.Text)
		}
	}
	return text.String() + p.source[done:]
}

// entry is how main becomes a function like any other.
type entry struct {
	edits      []edit
	parameters int
}

func (p program) entry() (e entry, found bool) {
	for i := range p.tokens {
		if !p.is(i, "main") || p.within[i] >= 0 || !p.is(i+1, "(") {
			continue
		}
		end := p.closer[i+1]
		body := end + 1
		if p.is(body, "try") {
			body++
		}
		if !p.is(body, "{") {
			continue
		}
		if end > i+2 && !p.is(i+2, "void") {
			e.parameters = 1 + p.commas(i+1, end)
		}
		e.edits = []edit{{span{i, i}, "example_main"}}
		if last := p.closer[body]; !p.is(last-1, ";") || !p.is(p.start(last-1), "return") { // only main may leave it out
			e.edits = append(e.edits, edit{span{last, last}, "    return 0;\n}"})
		}
		return e, true
	}
	return e, false
}

// endings turns the example's own ways to end the process into ways to end the run. What it asserts is true of its
// literal, and need not be of a payload. The library's assertions stay as they are.
func (p program) endings() (edits []edit) {
	for i := range p.tokens {
		call := span{i, i + 1}
		if !p.is(i+1, "(") || p.is(i-1, ".", "->") {
			continue
		}
		if p.is(i-1, "::") {
			if !p.is(i-2, "std") {
				continue
			}
			call.first -= 2
		}
		switch p.at(i).Text {
		case "assert":
			edits = append(edits, edit{call, "FUZZ_EXPECT("})
		case "exit", "_exit", "_Exit", "quick_exit":
			edits = append(edits, edit{call, "fuzz_end("})
		case "abort":
			edits = append(edits, edit{call, "fuzz_end(1"})
		}
	}
	return edits
}

// keepsState reports whether a variable other than the payload's outlives a run, and is not a constant.
func (p program) keepsState(payload literal) bool {
	for i := range p.tokens {
		lasting := p.is(i, "static") || p.within[i] < 0 && p.at(i).Kind == ctext.Identifier && p.start(i) == i
		endsType := p.is(i-1, "}") && p.is(i+1, ";") // it was judged with the type
		if !lasting || p.is(i, "typedef", "using") || endsType || payload.name != "" && i == payload.declaration.first {
			continue
		}
		constant, end := false, i
		for ; end < len(p.tokens) && !p.is(end, "=", ";", "(", "{"); end++ {
			constant = p.is(end, "const", "constexpr") || constant && !p.is(end, "*")
		}
		// Brackets begin a function's parameters or a type's members, unless they are of one of these forms.
		after := p.closer[end] + 1
		pointer := p.is(end, "(") && p.is(end+1, "*")
		followsType := p.is(end, "{") && p.at(after).Kind == ctext.Identifier && p.is(after+1, ";", "=", "[")
		braced := p.is(end, "{") && p.is(after, ";") && !p.is(i, "struct", "class", "union", "enum", "template")
		if !constant && (p.is(end, "=", ";") || pointer || followsType || braced) {
			return true
		}
	}
	return false
}
