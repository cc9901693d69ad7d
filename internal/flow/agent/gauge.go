package agent

import (
	"regexp"

	"harrow/internal/flow/model"
)

// guessTokens errs on the high side for code and prose, which take three to four bytes a token.
func guessTokens(bytes int) int { return bytes/2 + 8 }

// bytesPerToken is nearer the truth, for deciding what fits.
const bytesPerToken = 3

// word is at least one token, since tokenizers part a text at spaces and punctuation first.
var word = regexp.MustCompile(`[[:alnum:]]+`)

// gauge follows the length of a conversation.
type gauge struct {
	last     model.Usage // of the last reply
	added    int         // bytes since
	words    int         // in all of it
	answered int         // of those, in the results of the last reply's calls
}

func gaugeOf(system string, tools []model.Tool) (g gauge) {
	g.add(system)
	for _, tool := range tools {
		g.add(tool.Description)
		g.added += len(tool.Schema) // some servers show the model a shorter form, so its words do not count
	}
	return g
}

func (g *gauge) add(text string) (words int) {
	words = len(word.FindAllStringIndex(text, -1))
	g.added, g.words = g.added+len(text), g.words+words
	return words
}

// most and likely are the tokens of the next prompt.
func (g *gauge) most() int   { return g.last.Total() + guessTokens(g.added) }
func (g *gauge) likely() int { return g.last.Total() + g.added/bytesPerToken }

// cut reports whether a service counted fewer tokens than it was sent, or hardly more than before a
// long result. Ollama drops what does not fit its context, and gives no other sign.
func (g *gauge) cut(used model.Usage) bool {
	const long = 200
	return used.Prompt() > 0 && (used.Prompt() < g.words*3/4 || g.answered > long && used.Prompt() < g.last.Prompt()+g.answered/4)
}

func (g *gauge) count(used model.Usage) { g.last, g.added, g.answered = used, 0, 0 }
