package contract

import (
	"regexp"
	"slices"
	"strings"

	"harrow/internal/base/ctext"
	"harrow/internal/library/api"
)

// words is an identifier in lower case, with spaces between its words.
type words string

func split(name string) words { return words(strings.Join(ctext.Words(api.Unqualified(name)), " ")) }

// splitterFor returns how to split the names of a library's functions. Some libraries run their
// words together, as in db_openfile, and there a leading verb is a word of its own.
func splitterFor(functions []api.Function) func(string) words {
	const longWord = 7
	together := 0
	for _, f := range functions {
		if parts := slices.DeleteFunc(ctext.Words(f.Name), func(word string) bool { return len(word) == 1 }); len(parts) == 2 && len(parts[1]) >= longWord {
			together++
		}
	}
	if 2*together <= len(functions) {
		return split
	}
	return func(name string) words {
		whole := split(name)
		start := strings.LastIndexByte(string(whole), ' ') + 1
		for end := start + 2; end+3 <= len(whole) && !isVerb(whole[start:]); end++ {
			if isVerb(whole[start:end]) {
				return whole[:end] + " " + whole[end:]
			}
		}
		return whole
	}
}

func isVerb(word words) bool {
	return slices.ContainsFunc([]*regexp.Regexp{creating, dismantling, getting, setting, parsing, writing}, word.has)
}

func (w words) has(vocabulary *regexp.Regexp) bool { return vocabulary.MatchString(string(w)) }

// vocabulary matches any of the whole words, which may be patterns.
func vocabulary(list string) *regexp.Regexp {
	return regexp.MustCompile(`\b(?:` + strings.Join(strings.Fields(list), "|") + `)\d*\b`)
}

// What the names of functions say.
var (
	creating     = vocabulary(`new create make open alloc init initiali[sz]e dup duplicate clone copy compile`)
	initializing = vocabulary(`init initiali[sz]e setup`)
	destroying   = vocabulary(`free destroy delete del close end release unref decref put dispose cleanup fini finish finali[sz]e deinit term terminate done clear discard`)
	dismantling  = vocabulary(`free destroy close dispose cleanup deinit fini unref decref`)
	getting      = vocabulary(`get find lookup peek is has`)
	setting      = vocabulary(`set use enable disable permit allow register`)
	parsing      = vocabulary(`parse[bfns]? load\w{0,2} read\w? decode decoder decompress uncompress inflate unpack deseriali[sz]e unmarshal scan compile tokeni[sz]e lex import unescape eval from\s(str|string|text|buffer|memory|bytes) (str|string)\sto`)
	reading      = vocabulary(`read\w? reader load\w{0,2} parse decode decoder decompress uncompress inflate input`)
	writing      = vocabulary(`write\w? writer dump\w{0,2} save print\w? emit emitter output encode encoder compress deflate seriali[sz]e export`)
	driving      = vocabulary(`read parse load scan (en|de|trans)?code decompress inflate compress deflate process run next pull fetch`)
	feeding      = vocabulary(`parse feed process push update decode decompress write consume execute scan load read input append`)
)

// What the names of parameters say.
var (
	lengthName = vocabulary(`\w*len \w*length \w*size sz n nbytes bytes cb count cnt capacity cap avail`)
	countName  = vocabulary(`num number n[a-z]+s count`)
	endName    = vocabulary(`end \w*end last limit stop`)
	inputName  = vocabulary(`in input src source`)
	outputName = vocabulary(`out output dst dest destination result outbuf`)
	errorName  = vocabulary(`err error status`)
)
