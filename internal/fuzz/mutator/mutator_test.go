package mutator

import (
	"bytes"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"harrow/internal/testbed"
	"harrow/internal/usage/layout"
)

func TestRecognize(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	var noise [][]byte
	for size := range 300 {
		noise = append(noise, make([]byte, size))
		_, _ = random.Read(noise[size]) // it never fails
	}
	prose := texts("Hello there.", "a line\nand another\n")
	for name, c := range map[string]struct {
		payloads  [][]byte
		functions []string
		want      Format
	}{
		"JSON":                 {jsonSamples, nil, "json"},
		"JSON from Windows":    {texts("\xef\xbb\xbf{\r\n \"a\": 1\r\n}\r\n", "[\r\n 1,\r\n 2\r\n]\r\n"), nil, "json"},
		"XML":                  {xmlSamples, nil, "xml"},
		"patterns, with texts": {slices.Concat(regexSamples, prose), nil, "regex"},
		"PNG":                  {pngSamples(t), nil, "png"},
		"records":              {tlvSamples, nil, "tlv"},
		"API alone":            {nil, []string{"doc_free", "XmlReader::Load"}, "xml"},
		"samples outweigh API": {pngSamples(t), []string{"image_open", "image_to_json"}, "png"},
		"one stray name":       {prose, append(slices.Repeat([]string{"db_get"}, 50), "db_dump_json"), Unknown},
		"one stray sample":     {slices.Concat(prose, prose, xmlSamples[:1]), nil, Unknown},
		"configuration files":  {texts("[server]\nport = 80\n", "key: [1, 2]\n", "# note\nx=1\n"), nil, Unknown},
		"random bytes":         {noise, nil, Unknown},
		"zeros":                {[][]byte{make([]byte, 64)}, nil, Unknown},
		"nothing":              {nil, nil, Unknown},
	} {
		if got := Recognize(c.payloads, c.functions); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestEveryFormatIsComplete(t *testing.T) {
	for _, d := range descriptions() {
		if _, err := programOf(Name(d.format)); err != nil || len(d.format.Tokens()) == 0 {
			t.Errorf("%s has %d tokens and this for a mutator: %v", d.format, len(d.format.Tokens()), err)
		}
		if d.functions.MatchString("") || d.fits(nil) {
			t.Errorf("%s matches everything: its dictionary lacks a functions or a payload line", d.format)
		}
	}
}

func TestChoose(t *testing.T) {
	if got := Choose(Unknown, layout.Layout{}); !slices.Equal(got, []Name{Bytes, Tokens, Splice}) {
		t.Errorf("for a raw harness of no format: %q", got)
	}
	if got := Choose("xml", testLayout); !slices.Equal(got, []Name{Bytes, Tokens, Splice, "xml", Calls}) {
		t.Errorf("for XML with a trailer: %q", got)
	}
}

func TestSomeMutatorAlwaysEditsTheTrailer(t *testing.T) {
	box := testbed.Box(t)
	for want, libraries := range map[string][]Library{"4 6 3": {{Name: Bytes}, {Name: Calls}}, "0 0 0": {{Name: Bytes}, {Name: Tokens}}} {
		if env := Env(box, libraries, Settings{Layout: testLayout}); !slices.Contains(env, "HARROW_TRAILER_bytes="+want) {
			t.Errorf("with %v, the blind edits are told %q", libraries, env)
		}
	}
}

func TestBuildKeepsWhatItBuilt(t *testing.T) {
	t.Parallel()
	box, tools := testbed.Box(t), testbed.Tools(t)
	first, err := Build(t.Context(), box, tools, testDir, []Name{Splice})
	if err != nil {
		t.Fatal(err)
	}
	if built, err := os.ReadFile(box.HostFile(first[0].File)); err != nil || !bytes.HasPrefix(built, []byte("\x7fELF")) {
		t.Fatalf("no shared object: %v", err)
	}
	tools.Clang = "false"
	if again, err := Build(t.Context(), box, tools, testDir, []Name{Splice}); err != nil || !slices.Equal(again, first) {
		t.Errorf("built again: %v, %v", again, err)
	}
	for name, want := range map[Name]string{Tokens: "building the tokens mutator", "cobol": `no mutator is called "cobol"`} {
		if _, err := Build(t.Context(), box, tools, testDir, []Name{name}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func BenchmarkBuild(b *testing.B) {
	for b.Loop() {
		if _, err := Build(b.Context(), testbed.Box(b), testbed.Tools(b), testDir, []Name{Tokens, Splice, Calls, "json"}); err != nil {
			b.Fatal(err)
		}
	}
}
