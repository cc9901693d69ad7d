package example_test

import (
	"slices"
	"strings"
	"testing"

	"harrow/internal/library/api"
	"harrow/internal/library/build"
	"harrow/internal/usage/example"
)

var library = []api.Function{{Name: "parse"}, {Name: "pack", Signature: api.Signature{Params: make([]api.Param, 2), Variadic: true}}}

func widen(t *testing.T, source string) []example.Inlet {
	t.Helper()
	inlets, err := example.Widen(source, build.C, library)
	if err != nil {
		t.Fatal(err)
	}
	return inlets
}

func inMain(body string) string { return "int main(void) {\n" + body + "\n}" }

func TestThePayloadTakesALiteralsPlace(t *testing.T) {
	const inPlace = "((const char *)fuzz_payload)"
	for _, c := range []struct{ source, literal, want string }{
		{inMain(`parse("a\n" "b", 3, 3);`), "a\nb", "parse(" + inPlace + ", fuzz_size, 3);"},
		{inMain(`parse("ab", 3);`), "ab", "parse(" + inPlace + ", (fuzz_size + 1));"},
		{inMain(`parse("ab", 7);`), "ab", "parse(" + inPlace + ", 7);"},
		{inMain(`parse("ab", strlen("ab"), sizeof("ab"));`), "ab", "parse(" + inPlace + ", strlen(" + inPlace + "), (fuzz_size + 1));"},
		{inMain(`static char s[3] = "ab"; parse(s, sizeof s / sizeof s[0]);`), "ab", "\nchar *s = (char *)fuzz_payload; parse(s, (fuzz_size + 1) / sizeof s[0]);"},
		{inMain(`const char *const s = "ab"; parse(s, sizeof s);`), "ab", "const char *s = (const char *)fuzz_payload; parse(s, sizeof s);"},
		{inMain(`{ uint8_t s[] = {0x89, 'P',}; parse(s, sizeof(s)); } f(sizeof(s));`), "\x89P", "parse(s, fuzz_size); } f(sizeof(s));"},
		{inMain(`std::string s = R"(a"b)"; parse(s);`), `a"b`, "std::string s = " + inPlace + ";"},
		{"const std::string s = \"ab\";\n" + inMain(`parse(s);`), "ab", "static std::string s;\nint example_main"},
		{inMain(`static constexpr auto s = "ab"; parse(s);`), "ab", "\nconst char *s = (const char *)fuzz_payload;"},
		{"#define S \"ab\"\n" + inMain(`parse(S, sizeof S);`), "ab", "#define S " + inPlace + "\nint example_main(void) {\nparse(S, (fuzz_size + 1));"},
		{"static const char s[] = \"ab\";\n" + inMain(`parse(s);`), "ab", "    s = (const char *)fuzz_payload;\n    example_main();"},
	} {
		inlets := widen(t, c.source)
		if in := inlets[0]; len(inlets) != 1 || string(in.Literal) != c.literal || !strings.Contains(in.Harness, c.want) || in.Alone {
			t.Errorf("%s has %d inlets, first %s (alone: %t):\n%s", c.source, len(inlets), in, in.Alone, in.Harness)
		}
	}
}

func TestInletsComeLikeliestFirst(t *testing.T) {
	source := `#include "lib.h"
int main(int argc, char **argv) {
    int numbers[] = {1, 2};
    char room[64] = "abc";
    puts("a long message");
    pack("key", "%s", argv[1]);
    parse("in.txt");
}`
	var got []string
	for _, in := range widen(t, source) {
		got = append(got, in.String())
	}
	want := []string{
		"standard input and the file of the first argument", `the file "in.txt" of line 7`, `the literal "in.txt" of line 7`,
		`the literal "key" of line 6`, `the literal "a long message" of line 5`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAnExampleEndsOnlyItsRun(t *testing.T) {
	in := widen(t, inMain(`assert(parse("a")); std::exit(2); abort(); job.abort(); lib::exit(1); if (x) return 1;`))[0]
	if want := "); fuzz_end(2); fuzz_end(1); job.abort(); lib::exit(1); if (x) return 1;\n    return 0;\n}"; !in.Quits ||
		!strings.Contains(in.Harness, want) || !strings.Contains(in.Harness, "FUZZ_EXPECT(parse(") {
		t.Error(in.Harness)
	}
}

func TestLastingVariablesNeedAProcess(t *testing.T) {
	for declaration, alone := range map[string]bool{
		"int count;": true, "static char room[9];": true, "const char *last = 0;": true, "void f(void) { static int calls; }": true,
		"struct { int n; } state;": true, "void (*handler)(int);": true, "std::vector<int> seen{};": true,
		"static const int limit = 3;": false, "static int f(int);": false, "struct s { int n; };": false,
		"typedef struct { int n; } s;": false, "using namespace std;": false, "static int f(void) { return 1; }": false,
	} {
		if in := widen(t, declaration+"\n"+inMain(`parse("a");`))[0]; in.Alone != alone {
			t.Errorf("after %s, alone is %t", declaration, in.Alone)
		}
	}
}

func FuzzWiden(f *testing.F) {
	for _, source := range []string{"main(", "main(){", "main(){}}])", `main(){"`, "main(){a[]={", "main(){*=\"a\";]=\"b\";}", "#define \"a\"\nmain()try{sizeof(\"a\"", "main(){static"} {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		if inlets, err := example.Widen(source, build.CXX, library); (err == nil) == (len(inlets) == 0) {
			t.Errorf("%d inlets, and %v", len(inlets), err)
		}
	})
}
