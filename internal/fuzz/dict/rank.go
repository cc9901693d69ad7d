package dict

import (
	"cmp"
	"slices"
)

// ranking orders tokens by the best score each was given, and then by which came first.
type ranking struct {
	tokens []Token
	scores map[Token]float64
}

func newRanking() *ranking { return &ranking{scores: map[Token]float64{}} }

func (r *ranking) add(v value, score float64) {
	if v.width() > MaxLength {
		return
	}
	for _, token := range v.tokens() {
		if _, known := r.scores[token]; !known {
			r.tokens = append(r.tokens, token)
		}
		r.scores[token] = max(r.scores[token], score)
	}
}

func (r *ranking) best() []Token {
	slices.SortStableFunc(r.tokens, func(a, b Token) int { return cmp.Compare(r.scores[b], r.scores[a]) })
	return r.tokens
}
