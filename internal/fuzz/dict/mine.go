package dict

import (
	"regexp"
	"slices"
	"strings"

	"harrow/internal/base/ctext"
)

// Source is the text of a C or C++ source file or header.
type Source struct {
	Name string
	Text []byte
}

const (
	// A string that nothing is compared with is seldom a keyword past this length.
	longestKeyword = 40
	// A file's sightings of one worth count half after this many, so that one long table of
	// names does not crowd out the rest of the project.
	crowd = 48
)

// Mine returns the tokens that the sources are likely to look for in their input, best first.
func Mine(sources []Source) []Token {
	all := collect(sources)
	ranked := newRanking()
	var c code
	for _, source := range sources {
		c = lex(c[:0], string(source.Text))
		earlier := map[float64]float64{}
		for _, seen := range slices.Concat(all.compared(c), all.named(c), all.literals(c)) {
			if seen.width() > 1 && seen.worth > 0 {
				ranked.add(seen.value, seen.worth/(crowd+earlier[seen.worth]))
				earlier[seen.worth]++
			}
		}
	}
	return ranked.best()
}

var (
	signatureName = regexp.MustCompile(`(?i)magic|sig($|_|nature)|header|marker|fourcc|bom`)
	// aboutProgram matches the names of constants that describe the software and not its input.
	aboutProgram = regexp.MustCompile(`(?i)(^|_)(version|vernum|package|copyright|err(or)?|msg|message|usage|max|min|mask)($|_)`)
)

// named returns the values of the macros, enumerators and constants that the code defines.
func (all constants) named(c code) (found []sighting) {
	eachDefinition(c, func(name string, d definition) {
		v, ok := all.evaluate(d.body)
		if !ok || d.parameters != nil || v.width() < 2 {
			return
		}
		isList := d.body.text(0) == "{"
		switch {
		case v.bytes == "" && (v.width() < 4 || isCommonplace(v.number)):
		case signatureName.MatchString(name):
			found = append(found, sighting{value: v, worth: worthSignature})
		case aboutProgram.MatchString(name) || v.bytes != "" && isNoise(v.bytes):
		case isPrintable(string(v.tokens()[0])) && (v.bytes == "" || isList):
			found = append(found, sighting{value: v, worth: worthSignature})
		case isList: // as likely a table for the code's own use
			found = append(found, sighting{value: v, worth: worthByte})
		default:
			found = append(found, sighting{value: v, worth: worthNamed})
		}
	})
	return found
}

// forPeople matches the calls whose strings go to a person, the compiler or the system.
var forPeople = regexp.MustCompile(`(?i)assert|err|warn|fail|fatal|panic|abort|die|debug|trace|(^|_)log|msg|message|report|` +
	`exception|usage|^f?printf$|^puts$|open$|getenv|attribute|declspec|deprecated|asm|volatile|pragma|^_$`)

// literals returns the strings in the code, without the noise.
func (all constants) literals(c code) (found []sighting) {
	isForPeople := remembering(forPeople.MatchString)
	for i := 0; i < len(c); i++ {
		switch l := c[i]; {
		case l.Kind == ctext.Directive && (c.text(i+1) != "define" || aboutProgram.MatchString(c.text(i+2))):
			i = c.scan(i, 1, func(string) bool { return false })
		case l.Kind == ctext.Identifier && c.text(i+1) == "(" && isForPeople(l.Text):
			_, i = c.list(i + 1)
		case l.Text == "throw" || l.Text == "cerr" || l.Text == "cout":
			i = c.scan(i, 1, func(text string) bool { return text == ";" })
		case l.Kind == ctext.String && c.text(i-1) != "extern":
			end := all.endOfString(c, i)
			if v, ok := all.evaluate(c[i:end]); ok && !isNoise(v.bytes) {
				found = append(found, sighting{value: v, worth: worthLiteral})
			}
			i = end - 1
		}
	}
	return found
}

// endOfString passes over adjacent literals and the macros among them.
func (all constants) endOfString(c code, i int) int {
	for i < len(c) && (c[i].Kind == ctext.String || c[i].Kind == ctext.Identifier && all[c[i].Text].body != nil) {
		i++
	}
	return i
}

var noise = regexp.MustCompile(strings.Join([]string{
	`%[-+#0]*[\d*]*(\.[\d*]+)?(hh|ll|[hlzjt])?[diuxXscpfg]|%l*$`,  // a format
	`[A-Za-z]{2}[,:.]? +[A-Za-z'(]*[a-z]{2}|[A-Za-z]{2}.*[.!]\n$`, // prose
	`\.(h|hh|hpp|c|cc|cpp|so|dll)$|^/(usr|etc|dev|tmp|proc)/`,     // a path
	`^[A-Z][A-Z\d]*(_[A-Z\d]+){2,}$`,                              // the name of an enumerator
}, "|"))

func isNoise(text string) bool { return len(text) > longestKeyword || noise.MatchString(text) }
