package patch

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"harrow/internal/base/ctext"
	"harrow/internal/library/source"
)

// weakens says how a change to a test or a build file does more than add to it, or is empty. It reads
// only text. What gets past it still hides no broken test, since the old ones are run too.
func (c change) weakens() string {
	before, after := string(c.before), string(c.after)
	switch {
	case c.deleted:
		return "deletes it"
	case bytes.IndexByte(c.before, 0) >= 0:
		return "changes its bytes"
	case source.IsCode(c.name) || source.IsHeader(c.name):
		if lost, found := firstLost(statements(before), statements(after)); found {
			return fmt.Sprintf("changes, drops or skips `%.80s`", lost.text)
		}
		used := slices.Collect(ctext.Identifiers(before))
		for _, match := range definition.FindAllStringSubmatch(ctext.Code(strings.Join(c.added(), "\n")), -1) {
			if slices.Contains(used, match[1]) {
				return fmt.Sprintf("redefines `%s`", match[1])
			}
		}
	default:
		if lost, found := firstLost(words(before), words(after)); found {
			return fmt.Sprintf("changes or drops `%.80s`", lost)
		}
		if excuse := excuses.FindString(strings.Join(c.added(), "\n")); excuse != "" {
			return fmt.Sprintf("adds `%s`", strings.TrimSpace(excuse))
		}
	}
	return ""
}

var (
	definition = regexp.MustCompile(`#\s*(?:define|undef)\s+(\w+)`)
	leaves     = regexp.MustCompile(`^(return|goto|break|continue|_?[eE]xit)\b`)
	excuses    = regexp.MustCompile(`(?m)^(exit|return)( 0| 77)?\s*$|\|\|\s*(true\b|:)|\bWILL_FAIL\b|\bXFAIL_TESTS\b|\bshould_fail\b`)
	remark     = regexp.MustCompile(`(?m)(^|\s)#.*`)
	word       = regexp.MustCompile(`[^\s,()\[\]\\]+`)
)

// firstLost returns the first of the old items that the new ones do not have in its turn.
func firstLost[T comparable](old, now []T) (lost T, found bool) {
	for _, item := range old {
		at := slices.Index(now, item)
		if at < 0 {
			return item, true
		}
		now = now[at+1:]
	}
	return lost, false
}

func words(text string) []string { return word.FindAllString(remark.ReplaceAllString(text, ""), -1) }

// statement is a line of code, with all that decides whether it runs.
type statement struct {
	text               string
	blocks, conditions int  // the braces and the #if lines that are open
	continues          bool // the line before it, which may be an if
	dead               bool // its block has been left
}

func statements(code string) (all []statement) {
	lines := map[int32][]string{}
	var order []int32
	for t := range ctext.Tokens(code) {
		if lines[t.Line] == nil {
			order = append(order, t.Line)
		}
		lines[t.Line] = append(lines[t.Line], strings.TrimSpace(t.Text))
	}
	var now statement
	leftAt := 0 // the depth of the block that is dead
	for _, n := range order {
		tokens := lines[n]
		now.text = strings.TrimSpace(strings.TrimSuffix(strings.Join(tokens, " "), ","))
		if tokens[0] == "case" || tokens[0] == "default" || len(tokens) > 1 && tokens[1] == ":" {
			now.dead = false
		}
		if strings.Trim(now.text, "{}; ") != "" {
			all = append(all, now)
		}
		if tokens[0] == "#" {
			now.conditions += count(strings.HasPrefix(now.text, "# if")) - count(now.text == "# endif")
			continue
		}
		if !now.dead && !now.continues && leaves.MatchString(now.text) {
			now.dead, leftAt = true, now.blocks
		}
		for _, token := range tokens {
			now.blocks += count(token == "{") - count(token == "}")
			now.dead = now.dead && now.blocks >= leftAt
		}
		now.continues = !strings.Contains(";{},:", tokens[len(tokens)-1])
	}
	return all
}

func count(is bool) int {
	if is {
		return 1
	}
	return 0
}
