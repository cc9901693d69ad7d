package ctext

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestTokens(t *testing.T) {
	for source, want := range map[string]string{
		"\uFEFFa->b /* c */ == 0x1Fu // d \\\r\n e\nf": "a|->|b|==|0x1Fu|f",
		"#define A \\\n 1\nA":                          "#|define|A|1|\n|A",
		`L"a\"b" u8R"x(")x" '\''`:                      `"a\"b"|R"x(")x"|'\''`,
		"#error don't\nint caf\xe9;":                   "#|error|don|'t|\n|int|caf\xe9|;",
	} {
		var texts []string
		for token := range Tokens(source) {
			texts = append(texts, token.Text)
		}
		if got := strings.Join(texts, "|"); got != want {
			t.Errorf("%q gives %q, want %q", source, got, want)
		}
	}
}

func TestTokensSayWhereTheyAre(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"a", "R", "u8", "1", `"`, "'", `\`, "\n", "\r", "/", "*", "#", "(", ")", " ", "\xe9", "\uFEFF"})
	rapid.Check(t, func(t *rapid.T) {
		source, end := strings.Join(rapid.SliceOf(pieces).Draw(t, "pieces"), ""), 0
		for token := range Tokens(source) {
			if token.Text == "" || token.Offset < end || !strings.HasPrefix(source[token.Offset:], token.Text) ||
				int(token.Line) != 1+strings.Count(source[:token.Offset], "\n") {
				t.Fatalf("%+v is misplaced in %q", token, source)
			}
			end = token.Offset + len(token.Text)
			Unquote(token.Text)
		}
	})
}

func TestQuotedBytesAreOneLiteralOfThoseBytes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes"))
		if tokens := slices.Collect(Tokens(Quote(text))); len(tokens) != 1 || Unquote(tokens[0].Text) != text {
			t.Fatalf("%q came back as %+v", text, tokens)
		}
	})
}

func TestCodeBlanksCommentsAndStrings(t *testing.T) {
	if got, want := Code("f(\"a;\"); /* b\n*/ g(); // c"), "f(\"  \");     \n   g();     "; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWords(t *testing.T) {
	for name, want := range map[string]string{
		"XMLParseURLs2": "xml_parse_urls2", "__js_newstate": "js_newstate", "cJSON_AddItem": "c_json_add_item",
		"LZ4F_decodeHeader": "lz4_f_decode_header", "tiny::Node::~Node": "tiny_node_node", "": "",
	} {
		if got := Snake(name); got != want {
			t.Errorf("%q gives %q, want %q", name, got, want)
		}
	}
}
