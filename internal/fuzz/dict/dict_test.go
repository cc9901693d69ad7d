package dict

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"harrow/internal/base/hint"
	"harrow/internal/base/sandbox"
	"harrow/internal/testbed"
)

func TestParseReadsWhatPeopleWrite(t *testing.T) {
	for name, c := range map[string]struct {
		text string
		want []Token
	}{
		"labels and levels":    {"# note\n\nkw=\"if\"\nmy-tag@2 = \"<a>\"\n  \"bare\"  \n", []Token{"if", "<a>", "bare"}},
		"Windows":              {"\xef\xbb\xbf\"a\"\r\n# c\r\n\r\n\"b\"", []Token{"a", "b"}},
		"escapes":              {`"\\\"\x00\xFf\n"`, []Token{"\\\"\x00\xff\n"}},
		"raw bytes":            {"\"a\tb\"\n\"é\"\n\"caf\xe9\"\n", []Token{"a\tb", "é", "caf\xe9"}},
		"unescaped quotes":     {`attr="a="b""`, []Token{`a="b"`}},
		"comment after value":  {`"#a" # the "b" form`, []Token{"#a"}},
		"empty value":          {`""`, nil},
		"empty file":           {"", nil},
		"longest token passes": {`"` + strings.Repeat("a", MaxLength) + `"`, []Token{Token(strings.Repeat("a", MaxLength))}},
	} {
		if got, err := Parse([]byte(c.text)); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c.want)
		}
	}
}

func TestParseNamesBadLinesAndKeepsTheRest(t *testing.T) {
	for line, want := range map[string]string{
		`word`:                                 "line 2: no value in double quotes",
		`"open`:                                "line 2: no value in double quotes",
		`"\xZZ"`:                               "line 2: bad escape",
		`"a\"`:                                 "line 2: bad escape",
		`"` + strings.Repeat("a", 129) + `"`:   "line 2: the token has 129 bytes",
		strings.Repeat("no dictionary\n", 100): "and 95 more",
	} {
		got, err := Parse([]byte("\"a\"\n" + line + "\n\"b\"\n"))
		if err == nil || !strings.Contains(err.Error(), want) || hint.Of(err) == "" || !slices.Equal(got, []Token{"a", "b"}) {
			t.Errorf("%.20q: got %q, %v; want both good tokens and %q with a hint", line, got, err, want)
		}
	}
}

func TestFormatRoundTrips(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		byteOrSyntax := rapid.OneOf(rapid.Byte(), rapid.SampledFrom([]byte(`"\# x`)))
		token := rapid.Map(rapid.SliceOfN(byteOrSyntax, 1, MaxLength), func(b []byte) Token { return Token(b) })
		tokens := rapid.SliceOfDistinct(token, rapid.ID).Draw(t, "tokens")
		if got, err := Parse(Format(tokens)); err != nil || !slices.Equal(got, tokens) {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}

func TestMerge(t *testing.T) {
	got := Merge(3, []Token{"a", "", "b", Token(strings.Repeat("x", MaxLength+1))}, []Token{"b", "c", "d"})
	if want := []Token{"a", "b", "c"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAFLLoadsEveryFormattedToken(t *testing.T) {
	tokens := []Token{Token(strings.Repeat("\xff", MaxLength)), `"quoted"`, `ends\`, " spaced ", "#hash"}
	for b := range 256 {
		tokens = append(tokens, Token([]byte{byte(b)}))
	}
	box, tools, dir := testbed.Box(t), testbed.Tools(t), sandbox.Dir("fuzz")
	testbed.Write(t, box, dir, testbed.Files{
		"target.c":   "#include <stdio.h>\nint main(void) { return getchar() == 'a'; }",
		"seeds/seed": "b",
		"all.dict":   string(Format(append(tokens, "", Token(strings.Repeat("x", MaxLength+1)), tokens[0]))),
	})
	command := sandbox.Command{WorkDir: box.Path(dir), Write: []sandbox.Dir{dir}, Args: []string{tools.AFLFast, "target.c", "-o", "target"}}
	testbed.Run(t, box, command)
	command.Args = []string{tools.AFLFuzz, "-i", "seeds", "-o", "out", "-x", "all.dict", "-t", "5000", "-E", "20", "./target"}
	command.Env = []string{"AFL_NO_UI=1", "AFL_SKIP_CPUFREQ=1", "AFL_NO_AFFINITY=1", "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1"}
	output := testbed.Run(t, box, command)
	if want := fmt.Sprintf("Loaded %d extra tokens", len(tokens)); !strings.Contains(output, want) {
		t.Errorf("afl-fuzz did not say %q:\n%s", want, output)
	}
}

func TestEveryKindOfLineEnd(t *testing.T) {
	tokens, err := Parse([]byte("# words\r\"a\"\r\"b\"\r\nbad\n\"c\""))
	if !slices.Equal(tokens, []Token{"a", "b", "c"}) || err == nil || !strings.HasPrefix(err.Error(), "line 4:") {
		t.Errorf("got %q, %v", tokens, err)
	}
}
