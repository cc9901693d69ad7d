package dict

import (
	"math/bits"
	"regexp"
	"slices"

	"harrow/internal/base/ctext"
)

// How likely a token is to open a branch that mutation alone would not.
const (
	worthCompared  = 100 // several bytes that the code compares something with
	worthSignature = 60  // a four-character code, or a constant named like a magic number
	worthNamed     = 30  // the value of a macro or a constant
	worthLiteral   = 20  // any other string
	worthShort     = 12  // a compared 16-bit number
	worthCharacter = 4   // a compared character
	worthByte      = 1   // a compared small number, which is most often internal state
)

// sighting is a value seen on a line.
type sighting struct {
	value
	line  int32
	worth float64
}

// comparer matches functions and macros that test their input against an argument.
var comparer = regexp.MustCompile(`(?i)cmp|compare|equal|(^|_|str)n?eq($|_)|match|(start|begin|end)s?_?with|prefix|suffix|` +
	`str(case|n)?str|memmem|keyword|^r?find$|(^|_)(expect|accept|consume|skip)`)

// compares reports whether a call tests its input: by its name, or by being a macro that does.
func (all constants) compares(name string) bool {
	macro := all[name]
	return comparer.MatchString(name) || macro.parameters != nil &&
		slices.ContainsFunc(all.expand(macro.body), func(l ctext.Token) bool { return l.Text == "==" })
}

// remembering caches a slow question about names, which repeat a lot.
func remembering(ask func(name string) bool) func(string) bool {
	answers := map[string]bool{}
	return func(name string) bool {
		answer, known := answers[name]
		if !known {
			answer = ask(name)
			answers[name] = answer
		}
		return answer
	}
}

// comparisons finds the constants that a file's code tests something against.
type comparisons struct {
	constants
	code  code
	found []sighting
	run   []byteTest
}

// byteTest is one "subject == byte" or "subject != byte", lying from start to end.
type byteTest struct {
	sighting
	start, end int
	operator   string
	names      string // the subject's identifiers
	offset     int64  // the last number in the subject
}

func (all constants) compared(c code) []sighting {
	s := comparisons{constants: all, code: c}
	isComparer := remembering(all.compares)
	for i, l := range c {
		switch {
		case l.Text == "case":
			s.see(c[i+1 : c.scan(i+1, 1, func(text string) bool { return text == ":" || text == ";" })])
		case l.Text == "==" || l.Text == "!=":
			s.equality(i)
		case l.Kind == ctext.Identifier && c.text(i+1) == "(" && isComparer(l.Text):
			s.call(i + 1)
		}
	}
	s.endRun()
	return s.found
}

func (s *comparisons) see(expression code) (sighting, bool) {
	v, ok := s.evaluate(expression)
	if !ok {
		return sighting{}, false
	}
	seen := sighting{v, expression[0].Line, worthOfCompared(v)}
	if seen.worth > 0 {
		s.found = append(s.found, seen)
	}
	return seen, true
}

func worthOfCompared(v value) float64 {
	switch {
	case v.width() == 1 && (v.character && v.number != 0 || v.bytes != ""):
		return worthCharacter
	case v.bytes != "":
		return worthCompared
	case v.width() == 1 && v.number > 1:
		return worthByte
	case isCommonplace(v.number):
		return 0
	case v.width() == 2:
		return worthShort
	}
	return worthCompared
}

// isCommonplace is true of flags, masks, error codes and round limits. They describe the
// program and not its input, and AFL++ tries the like of them anyway.
func isCommonplace(n int64) bool {
	const errorCodes = 1 << 12
	edges := bits.OnesCount64(uint64(n ^ n<<1))
	return edges <= 2 || n%1000 == 0 || -errorCodes < n && n < 0
}

func (s *comparisons) call(open int) {
	arguments, end := s.code.list(open)
	for i, argument := range arguments {
		v, ok := s.evaluate(argument)
		if !ok || v.bytes == "" && !v.character {
			continue
		}
		if len(arguments) == 3 && i < 2 {
			v = s.cut(v, arguments[2])
		}
		seen := sighting{v, s.code[open].Line, worthOfCompared(v)}
		s.found = append(s.found, seen)
		s.extendRun(byteTest{sighting: seen, start: open - 1, end: end + 1, operator: "=="}, s.code[open:end])
	}
}

// cut keeps as many bytes as strncmp or memcmp would look at, which may include the closing zero.
func (s *comparisons) cut(v value, length code) value {
	if limit, ok := s.evaluate(length); ok && 1 < limit.number && limit.number <= int64(len(v.bytes))+1 {
		v.bytes = (v.bytes + "\x00")[:limit.number]
	}
	return v
}

func endsOperand(text string) bool {
	switch text {
	case "&&", "||", "==", "!=", ",", ";", "?", ":", "=", "&", "|", "return":
		return true
	}
	return false
}

func (s *comparisons) equality(at int) {
	start, end := s.code.scan(at-1, -1, endsOperand)+1, s.code.scan(at+1, 1, endsOperand)
	subject, constant := s.code[start:at], s.code[at+1:end]
	seen, ok := s.see(constant)
	if !ok {
		seen, ok = s.see(subject)
		subject = constant
	}
	if ok {
		s.extendRun(byteTest{sighting: seen, start: start, end: end, operator: s.code[at].Text}, subject)
	}
}

// extendRun gathers tests of single bytes, since together they spell a word.
func (s *comparisons) extendRun(test byteTest, subject code) {
	if test.bytes != "" || test.width() != 1 {
		return
	}
	for _, l := range subject {
		switch l.Kind {
		case ctext.Identifier:
			test.names += l.Text
		case ctext.Number:
			test.offset, _ = ctext.Integer(l.Text) // anything else counts as 0
		default:
		}
	}
	if len(s.run) > 0 && !s.continues(s.run[len(s.run)-1], test) {
		s.endRun()
	}
	s.run = append(s.run, test)
}

// continues reports whether two tests look at neighbouring bytes: by their indexes, as in
// nested ifs, or by being characters that must both match.
func (s *comparisons) continues(last, next byteTest) bool {
	const nearbyLines, maxBrackets = 4, 8
	if last.names == next.names && last.offset+1 == next.offset && next.line-last.line <= nearbyLines {
		return true
	}
	if next.start < last.end || next.start > last.end+maxBrackets {
		return false
	}
	between := slices.DeleteFunc(slices.Clone(s.code[last.end:next.start]),
		func(l ctext.Token) bool { return l.Text == "(" || l.Text == ")" })
	both := last.operator + between.text(0) + next.operator
	return last.character && next.character && len(between) == 1 && (both == "==&&==" || both == "!=||!=")
}

func (s *comparisons) endRun() {
	var word []byte
	for _, test := range s.run {
		word = append(word, byte(test.number))
	}
	// Fields of a structure compared with 0 and 1 spell nothing.
	if len(word) > 1 && len(word) <= MaxLength && slices.Max(word) > 1 {
		for _, test := range s.run {
			s.found = append(s.found, sighting{value{bytes: string(word)}, test.line, worthCompared})
		}
	}
	s.run = s.run[:0]
}
