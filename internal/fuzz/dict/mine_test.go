package dict

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func sorted(tokens []Token) []Token { return slices.Sorted(slices.Values(tokens)) }

func TestMine(t *testing.T) {
	for name, c := range map[string]struct {
		source string
		want   []Token
	}{
		"escapes":           {`put("a\tb\101\x42\u00e9\0");`, []Token{"a\tbABé\x00"}},
		"concatenation":     {"#define P \"ab\"\nput(\"\\x01\" P\n  \"cd\");", []Token{"ab", "\x01abcd"}},
		"prefixes and raw":  {`put(L"wide", u8"utf", R"x(a"\)b)x", u8R"(r\n)");`, []Token{"wide", "utf", `a"\)b`, `r\n`}},
		"comments":          {"/* \"no\" */ // \"no\" \\\n \"no\" caf\xe9\nput(\"/*yes*/\");", []Token{"/*yes*/"}},
		"Windows":           {"\xef\xbb\xbf#define K \\\r\n 0x11223344\r\nput(\"a\\\r\nb\");\r\n", []Token{"\x11\x22\x33\x44", "\x44\x33\x22\x11", "ab"}},
		"lone apostrophe":   {"#if 0\ndon't\n#endif\nput(\"yes\");", []Token{"yes"}},
		"char array":        {"#define B 'b'\nstatic const char word[] = {'a', B, 'c', '\\0'};", []Token{"abc"}},
		"binary signature":  {"const uint8_t magic[4] = {0xfe, 'K', 1, 0,};", []Token{"\xfeK\x01\x00"}},
		"multi-character":   {"switch (t) { case 'moof': break; }", []Token{"moof", "foom"}},
		"enumerators":       {"enum tag : uint32_t { A = 0x41424344,\n#if X\n B,\n#endif\n };", []Token{"ABCD", "DCBA", "ABCE", "ECBA"}},
		"constexpr":         {"constexpr auto kTag = static_cast<std::uint32_t>(0x4142'4344u);", []Token{"ABCD", "DCBA"}},
		"cast macro":        {"#define K (uint32_t)0x41424344UL\n#define L ((unsigned long)(K + 1))", []Token{"ABCD", "DCBA", "ABCE", "ECBA"}},
		"compared number":   {"if (0xcafe1234 == read32(p)) return;", []Token{"\xca\xfe\x12\x34", "\x34\x12\xfe\xca"}},
		"compared sentence": {`assert(!strcmp(line, "end of file"));`, []Token{"end of file"}},
		"four-character code": {
			"#define TAG(a, b, c, d) ((u32)(a) << 24 | (b) << 16 | (c) << 8 | (d))\n#define HEAD TAG('h', 'e', 'a', 100)",
			[]Token{"head", "daeh"},
		},
		"noise": {`#include "lib/io.h"
			#pragma message("building")
			#error "unsupported"
			#define LIB_VERSION "1.2.3"
			#define ALL 0xffffffff
			#define FLAG (1 << 20)
			#define TIMEOUT 5000000
			#define SMALL 7
			#define LOOP (LOOP + 1)
			extern "C" { const char *text[] = {"out of memory", "%d:%s", "/usr/share/x", "LIB_ERROR_IO", "x"}; }
			void f() { assert(p && "nonnull"); set_error(c, "truncated"); fprintf(stderr, "oops"); throw Bad("short"); }`, nil},
	} {
		if got := Mine([]Source{{"a.c", []byte(c.source)}}); !slices.Equal(sorted(got), sorted(c.want)) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestMineRanksComparedTokensAboveALongTable(t *testing.T) {
	var table strings.Builder
	for i := range 50_000 {
		fmt.Fprintf(&table, "{\"name%d\", %d},\n", i, i)
	}
	got := Mine([]Source{
		{"table.c", []byte("struct entry table[] = {\n" + table.String() + "};")},
		{"read.c", []byte(`put("plain"); if (strcmp(s, KEYWORD)) return;`)},
		{"read.h", []byte("#define OTHER \"named\"\n#define KEYWORD \"compared\"")},
	})
	if len(got) != 50_003 || !slices.Equal(got[:4], []Token{"compared", "named", "name0", "plain"}) {
		t.Errorf("got %d tokens, starting with %q", len(got), got[:4])
	}
}

func TestGuards(t *testing.T) {
	header := Source{"lib.h", []byte(`#define WORD "keyword"
		#define AT(p, i, c) ((p)[i] == (c))
		#define FIRST(p, c) AT(p, 0, c)
		namespace ns { enum class Kind { None, Small = 0x20, Next }; }`)}
	for guard, want := range map[string][]Token{
		`if (!strncmp(p, "abcdef", 3))`:                   {"abc"},
		`if (memcmp(WORD, p + 4, sizeof(WORD) - 1))`:      {"keyword"},
		`if (memcmp(p, "ab", 3))`:                         {"ab\x00"},
		`if (text.starts_with("ab") || name == "cd")`:     {"ab", "cd"},
		`case ns::Kind::Next: case Kind::None: case '{':`: {"{", "!"},
		`case 0x1234:`:                                           {"\x12\x34", "\x34\x12"},
		`if (p[0] == 'a' && (p[1] == 'b'))`:                      {"ab", "a", "b"},
		`if (*p++ != 'a' || *p++ != 'b')`:                        {"ab", "a", "b"},
		"if (p[4] == 0xfe) {\n if (0x02 == p[5]) {":              {"\xfe\x02", "\x02", "\xfe"},
		`if (FIRST(p, '-') && AT(p, 1, '>'))`:                    {"->", "-", ">"},
		`if (c == 'a' || c == 'b')`:                              {"a", "b"},
		`if (c != 'a' && c != 'b')`:                              {"a", "b"},
		`if (p == NULL || n == -1 || s->WORD == n) put("text");`: nil,
	} {
		source := Source{"lib.c", []byte("/* two\nlines */\n" + guard + "\n unreached();")}
		if got := Guards([]Source{source, header}, []Place{{"lib.c", 4}}); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", guard, got, want)
		}
	}
}

func TestGuardsFollowTheCallersPriority(t *testing.T) {
	gap := strings.Repeat("\n", 10)
	source := Source{"a.c", []byte(`strcmp(s, "one");` + gap + `strcmp(s, "two");` + gap + `strcmp(s, "covered");` + gap + `c == '!';`)}
	got := Guards([]Source{source}, []Place{{"a.c", 31}, {"gone.c", 21}, {"a.c", 11}, {"a.c", 1}, {"a.c", 999}})
	if want := []Token{"two", "one", "!"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestMacrosThatDoubleAreGivenUp(t *testing.T) {
	source := "#define M0 0x41424344\n"
	for i := range 200 {
		source += fmt.Sprintf("#define M%d (M%d | M%d)\n", i+1, i, i)
	}
	if got := Mine([]Source{{"a.c", []byte(source)}}); !slices.Equal(got, []Token{"ABCD", "DCBA"}) {
		t.Errorf("got %q", got)
	}
}

func TestAnyTextGivesTokensThatADictionaryHolds(t *testing.T) {
	pieces := append(strings.Fields(`#define # enum case const strcmp error throw A B A( R" R"( " ' \ \x ( ) { } [ ] , ; : :: = == != &&
		- << * /* */ // 'a' "ab" 0x41424344 1 static_cast < > `+"\xff"), "\n", "\n", " ", " ", " ", "#define A", "#define B(A) ")
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 20, 100).Draw(t, "pieces"), "")
		for cut := range len(text) { // every prefix, since faults hide at the end of a file
			sources := []Source{{"a.c", []byte(text[:cut])}}
			for _, tokens := range [][]Token{Mine(sources), Guards(sources, []Place{{"a.c", 1}, {"a.c", 5}})} {
				if !slices.Equal(Merge(len(tokens), tokens), tokens) {
					t.Fatalf("%q gives empty, long or repeated tokens: %q", text[:cut], tokens)
				}
			}
		}
	})
}
