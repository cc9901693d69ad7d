package command_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"harrow/internal/usage/command"
)

func TestReadProposesOptionsAndWords(t *testing.T) {
	r := command.Read(`int main(int count, char **words) {
		puts("usage: x [-v|--dry-run] FILE, a well-known tool");
		while ((c = getopt(count, words, "i:o:q")) != -1) switch (c) { case 'z': case '?': break; }
		return strcmp(words[1], "pack") || ends(words[2], ".PNG") || strcmp(words[3], "/etc/passwd") || strcmp(words[3], "input");
	}`)
	if want := []string{"-v", "--dry-run", "-i", "-o", "-q", "-z"}; !slices.Equal(r.Options, want) {
		t.Errorf("options: got %q, want %q", r.Options, want)
	}
	if want := []string{"pack", "PNG"}; !slices.Equal(r.Words, want) {
		t.Errorf("words: got %q, want %q", r.Words, want)
	}
}

func TestOnlyAProgramThatLooksAtItsInputTakesAny(t *testing.T) {
	for source, want := range map[string]bool{
		`int main(int n, char *v[]) { return open(v[1]); }`:           true,
		`int main(void) { return read_all(stdin); }`:                  true,
		`int main(void) { return self_test(); }`:                      false,
		`int main(int n, char **v) { (void)n; (void)v; return f(); }`: false,
		`int main(int, char **) { char c; return f(c); }`:             false,
	} {
		if got := command.Read(source).TakesInput; got != want {
			t.Errorf("%s: got %t", source, got)
		}
	}
}

func TestNoTextOfAProgramPutsAPathOrASpaceInAWord(t *testing.T) {
	pieces := rapid.SampledFrom([]string{`"`, "'", "-", "--", "a", "B", ":", "/", "..", " ", `\n`, "case", "main", "(", ")", ",", "\xe9"})
	rapid.Check(t, func(t *rapid.T) {
		r := command.Read(strings.Join(rapid.SliceOf(pieces).Draw(t, "pieces"), ""))
		for _, word := range slices.Concat(r.Options, r.Words) {
			if word == "" || strings.ContainsAny(word, "/. \n\"\\") {
				t.Fatalf("%q", word)
			}
		}
	})
}

func TestAnInputChoosesALineAndOptions(t *testing.T) {
	r := command.Repertoire{Lines: []command.Line{{"input"}, {"-i", "input.x"}}, Options: []command.Line{{"-q"}, {"-n", "2"}}}
	for input, want := range map[string]string{
		string(command.Seed([]byte("abc"), 1)): "-i input.x",
		"abc\x02\x02\x04":                      "-n 2 -q input",
		"a":                                    "",
	} {
		if got := r.Decode([]byte(input)).String(); got != want {
			t.Errorf("%q: got %q, want %q", input, got, want)
		}
	}
}
