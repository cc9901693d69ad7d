package api

import (
	"slices"
	"strings"

	"harrow/internal/base/ctext"
	"harrow/internal/base/sandbox"
	"harrow/internal/library/build"
	"harrow/internal/library/source"
)

// Usage is how the project's tests, examples and tools call the library. They are read as
// tokens, since many only compile in set-ups that Harrow does not have.
type Usage struct {
	// Mentions counts how often each public function, macro and global is named.
	Mentions map[string]int `json:"mentions,omitempty"`
	// Examples holds, by unqualified function name, the first example or tool that calls it.
	// Tests and harnesses do not count, since they misuse on purpose.
	Examples map[string]string `json:"examples,omitempty"`
	// Arguments holds, by unqualified function name and position, the constants passed:
	// identifiers, numbers and quoted strings.
	Arguments map[string][][]string `json:"arguments,omitempty"`
	// Settings holds, by the name of a field, the public constants that examples and tools store in it.
	Settings map[string][]string `json:"settings,omitempty"`
	// Orders lists the public functions that each of their functions calls.
	Orders [][]string `json:"orders,omitempty"`
	// Literals holds their strings. Those of one call stay together.
	Literals [][][]byte `json:"literals,omitempty"`
}

// These limits keep the index small when a project has vast generated tests.
const (
	maxUsageFiles   = 1000
	maxOrders       = 400
	maxOrderLength  = 40
	maxArguments    = 24
	maxLiteralBytes = 2 << 20
	maxLiteral      = 16 << 10
)

type usageReader struct {
	Usage
	functions, constants map[string]bool
	seen                 map[string]bool // literals and orders
	literalBytes         int
}

// user is a source file of the project that is not the library's.
type user struct {
	file   string
	tokens []token
}

// maxUsageTokens bounds the memory that they take.
const maxUsageTokens = 4 << 20

func readUsers(box *sandbox.Box, lib *build.Library) (users []user, err error) {
	files, err := box.Files(lib.Tree.Source, ".")
	files = slices.DeleteFunc(files, func(f sandbox.Entry) bool {
		return f.Size > maxSource || !source.IsCode(f.Name) || slices.ContainsFunc(lib.Units, func(u build.Unit) bool { return u.File == f.Name })
	})
	count := 0
	for _, f := range files[:min(len(files), maxUsageFiles)] {
		text, err := box.ReadFile(f.File, maxSource)
		if err != nil {
			return nil, err
		}
		if tokens := tokenize(string(text)); count+len(tokens) <= maxUsageTokens {
			users, count = append(users, user{f.Name, tokens}), count+len(tokens)
		}
	}
	return users, err
}

func readUsage(users []user, index *Index) Usage {
	r := newUsageReader(index)
	for _, u := range users {
		if !slices.ContainsFunc(index.Definitions, func(d Definition) bool { return d.File == u.file }) { // which a unit includes
			r.read(u.file, u.tokens)
		}
	}
	return r.Usage
}

// token is a token of C, but a string's text is its bytes, and takes in the strings that follow it.
type token struct {
	ctext.Token
	opensLine bool
}

// tokenize drops characters and the names of included files, which say nothing of use.
func tokenize(source string) (tokens []token) {
	including := false
	for t := range ctext.Tokens(source) {
		last := len(tokens) - 1
		switch {
		case including || t.Kind == ctext.EndDirective:
			including = t.Kind != ctext.EndDirective
		case t.Kind == ctext.Character:
		case t.Kind != ctext.String:
			including = t.Text == "include" && last >= 0 && tokens[last].Kind == ctext.Directive
			tokens = append(tokens, token{t, t.Offset == 0 || source[t.Offset-1] == '\n'})
		case last < 0 || tokens[last].Kind != ctext.String:
			t.Text = ctext.Unquote(t.Text)
			tokens = append(tokens, token{Token: t})
		case len(tokens[last].Text) <= maxLiteral:
			tokens[last].Text += ctext.Unquote(t.Text)
		}
	}
	return tokens
}

func newUsageReader(index *Index) *usageReader {
	r := &usageReader{
		Usage:     Usage{Mentions: map[string]int{}, Examples: map[string]string{}, Arguments: map[string][][]string{}, Settings: map[string][]string{}},
		functions: map[string]bool{}, constants: map[string]bool{"NULL": true, "nullptr": true}, seen: map[string]bool{},
	}
	for _, f := range index.Functions {
		r.functions[Unqualified(f.Name)] = true
	}
	for _, m := range index.Macros {
		r.constants[m.Name] = true
	}
	for _, g := range index.Globals {
		r.constants[Unqualified(g.Name)] = true
	}
	for _, record := range index.Records {
		r.constants[Unqualified(record.Name)] = true
	}
	for name := range newConstantTable(index).values {
		r.constants[name] = true
	}
	return r
}

// read takes one file. One that never names the library may still be a test that goes
// through helpers; any other is someone else's code.
func (r *usageReader) read(file string, tokens []token) {
	isTest := strings.Contains(strings.ToLower(file), "test")
	isExample := !isTest && !slices.ContainsFunc(tokens, func(t token) bool { return t.Text == "LLVMFuzzerTestOneInput" })
	if !isTest && !slices.ContainsFunc(tokens, func(t token) bool { return t.Kind == ctext.Identifier && r.functions[t.Text] }) {
		return
	}
	var order []string
	var literals [][]byte
	for i, t := range tokens {
		switch {
		case t.Kind == ctext.String:
			literals = append(literals, []byte(t.Text))
		case t.Text == ";" || t.Text == "}":
			r.addLiterals(literals)
			if literals = nil; t.Text == "}" && t.opensLine {
				r.addOrder(order)
				order = nil
			}
		case r.functions[t.Text] && i+1 < len(tokens) && tokens[i+1].Text == "(":
			r.Mentions[t.Text]++
			if isExample && r.Examples[t.Text] == "" {
				r.Examples[t.Text] = file
			}
			order = append(order, t.Text)
			r.addArguments(t.Text, tokens[i+2:])
		case r.constants[t.Text] || r.functions[t.Text]:
			if r.Mentions[t.Text]++; isExample && i >= 3 && i+1 < len(tokens) {
				r.addSetting(tokens[i-3 : i+2])
			}
		}
	}
}

// addSetting reads five tokens, which may be ". field = CONSTANT ;".
func (r *usageReader) addSetting(t []token) {
	field, value := t[1].Text, t[3].Text
	if (t[0].Text == "." || t[0].Text == "->") && (t[2].Text == "=" || t[2].Text == "|=") && t[4].Text == ";" && !slices.Contains(r.Settings[field], value) {
		r.Settings[field] = append(r.Settings[field], value)
	}
}

func (r *usageReader) addLiterals(literals [][]byte) {
	const together = 4 // more strings than this in one statement are a table
	literals = slices.DeleteFunc(literals, func(l []byte) bool { return len(l) > maxLiteral })
	size := len(literals)
	if size > together {
		size = 1
	}
	for group := range slices.Chunk(literals, max(size, 1)) {
		key := string(slices.Concat(group...))
		if key != "" && !r.seen[key] && r.literalBytes < maxLiteralBytes {
			r.seen[key] = true
			r.literalBytes += len(key)
			r.Literals = append(r.Literals, group)
		}
	}
}

func (r *usageReader) addOrder(order []string) {
	order = slices.Compact(order)
	order = order[:min(len(order), maxOrderLength)]
	if key := "order " + strings.Join(order, " "); len(order) > 1 && !r.seen[key] && len(r.Orders) < maxOrders {
		r.seen[key] = true
		r.Orders = append(r.Orders, order)
	}
}

// addArguments reads the tokens after a call's opening parenthesis.
func (r *usageReader) addArguments(function string, tokens []token) {
	position, depth := 0, 0
	for i, t := range tokens {
		alone := depth == 0 && i+1 < len(tokens) && (tokens[i+1].Text == "," || tokens[i+1].Text == ")")
		switch {
		case t.Kind == ctext.String:
			if depth <= 1 { // a macro around it may only widen it
				r.addArgument(function, position, ctext.Quote(t.Text))
			}
		case t.Text == "(":
			depth++
		case t.Text == ";" || t.Text == ")" && depth == 0:
			return
		case t.Text == ")":
			depth--
		case t.Text == "," && depth == 0:
			position++
		case depth == 0 && r.constants[t.Text], t.Kind == ctext.Number && alone && (i == 0 || tokens[i-1].Text == ","):
			r.addArgument(function, position, t.Text)
		}
	}
}

func (r *usageReader) addArgument(function string, position int, value string) {
	const maxLength, maxPosition = 80, 20
	if len(value) > maxLength || position > maxPosition {
		return
	}
	all := r.Arguments[function]
	for len(all) <= position {
		all = append(all, nil)
	}
	if len(all[position]) < maxArguments && !slices.Contains(all[position], value) {
		all[position] = append(all[position], value)
	}
	r.Arguments[function] = all
}
