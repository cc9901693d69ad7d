package command

import (
	"regexp"
	"slices"
	"strings"

	"harrow/internal/base/ctext"
)

// Reading is what a program's source proposes. Only runs show which of it means anything.
type Reading struct {
	TakesInput bool     // it looks at its arguments or its standard input
	Names      []string // all its identifiers
	Options    []string // such as -v and --strict, from its usage text and what it compares
	Words      []string // short strings, which may be subcommands, values or extensions
}

var (
	optionWord   = regexp.MustCompile(`(?:^|[\s\[|,(])(--?[A-Za-z][\w-]{0,30})`)
	shortWord    = regexp.MustCompile(`^\.?([A-Za-z][A-Za-z0-9_-]{0,15})$`)
	optionString = regexp.MustCompile(`^[+:-]?([A-Za-z0-9?]:{0,2})+$`)
)

// Read takes the text of a program's files, the one with main first.
func Read(texts ...string) (r Reading) {
	seen := map[string]bool{}
	add := func(list *[]string, kind, word string) {
		if !seen[kind+word] {
			seen[kind+word], *list = true, append(*list, word)
		}
	}
	for _, text := range texts {
		tokens := slices.Collect(ctext.Tokens(text))
		for i, t := range tokens {
			switch t.Kind {
			case ctext.Identifier:
				add(&r.Names, "name ", t.Text)
				r.TakesInput = r.TakesInput || t.Text == "stdin" || t.Text == "cin" || t.Text == "STDIN_FILENO" || t.Text == "getchar" || t.Text == "main" && usesArguments(tokens[i+1:])
			case ctext.Character: // a case of a switch over options
				if letter := "-" + ctext.Unquote(t.Text); i > 0 && tokens[i-1].Text == "case" && optionWord.MatchString(letter) {
					add(&r.Options, "option ", letter)
				}
			case ctext.String:
				literal := ctext.Unquote(t.Text)
				for _, match := range optionWord.FindAllStringSubmatch(literal, -1) {
					add(&r.Options, "option ", match[1])
				}
				if match := shortWord.FindStringSubmatch(literal); match != nil && !IsInput(match[1]) && !(Line{match[1]}).Writes() {
					add(&r.Words, "word ", match[1])
				} else if strings.Contains(literal[min(1, len(literal)):], ":") && strings.Count(literal, ":") > 1 && optionString.MatchString(literal) {
					for _, letter := range strings.Trim(strings.ReplaceAll(literal, ":", ""), "+-?") {
						add(&r.Options, "option ", "-"+string(letter))
					}
				}
			default:
			}
		}
	}
	return r
}

// usesArguments reports whether the tokens after `main` name its second parameter, and come back to it.
func usesArguments(tokens []ctext.Token) bool {
	end := slices.IndexFunc(tokens, func(t ctext.Token) bool { return t.Text == ")" })
	comma := slices.IndexFunc(tokens[:max(end, 0)], func(t ctext.Token) bool { return t.Text == "," })
	if comma < 0 || tokens[0].Text != "(" {
		return false
	}
	name := ""
	for _, t := range tokens[comma+1 : end] {
		if t.Text == "," {
			break
		} else if t.Kind == ctext.Identifier {
			name = t.Text
		}
	}
	for i := end + 1; i < len(tokens) && name != "char"; i++ {
		if discarded := i > 2 && tokens[i-2].Text == "void"; tokens[i].Text == name && !discarded {
			return true
		}
	}
	return false
}
