package source

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"harrow/internal/testbed"
)

func TestExercisesAndVendoredCode(t *testing.T) {
	for _, name := range []string{"tests/a.c", "src/unit-tests/a.c", "examples/a.c", "test_a.c", "a_test.cc", "pixtest.c", "oss-fuzz/a.c"} {
		if !IsExercise(name) {
			t.Errorf("%s is taken for the library's", name)
		}
	}
	for _, name := range []string{"src/a.c", "latest.c", "attest/a.c", "resample.c", "src/external_sort.c"} {
		if IsExercise(name) || IsVendored(name) {
			t.Errorf("%s is not taken for the library's", name)
		}
	}
	if !IsVendored("src/third_party/z/a.c") {
		t.Error("third_party is not taken for vendored")
	}
}

func TestMatch(t *testing.T) {
	for _, c := range []struct {
		pattern, name string
		want          bool
	}{
		{"*.txt", "a.txt", true}, {"*.txt", "d/a.txt", false}, {"**/*.txt", "a.txt", true}, {"**/*.txt", "d/e/a.txt", true},
		{"./d/", "d/e/a", true}, {"d", "dd/a", false}, {"d/**/in", "d/x/y/in", true}, {"[", "[", false}, {quoteGlob("a[1]*"), "a[1]*", true},
	} {
		if got := Match(c.pattern, c.name); got != c.want {
			t.Errorf("Match(%q, %q) = %t", c.pattern, c.name, got)
		}
	}
}

func TestSamples(t *testing.T) {
	box := testbed.Box(t)
	testbed.Write(t, box, "source", testbed.Files{
		"logo.pix": "1", "tests/data/a.cfg": "22", "tests/data/b.cfg": "333", "tests/pics/c.pix": "4444",
		"tests/data/empty.cfg": "", "tests/data/huge.cfg": string(make([]byte, maxSampleBytes+1)),
		"tests/a.c": "x", "tests/run.sh": "x", "tests/Makefile": "x", "README.md": "x", "notes.txt": "x",
	})
	samples, err := Samples(box, "source")
	must(t, err)
	var got []string
	for _, sample := range samples {
		got = append(got, sample.Name)
	}
	if want := []string{"tests/data/a.cfg", "tests/pics/c.pix", "tests/data/b.cfg", "logo.pix"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestHarnesses(t *testing.T) {
	const harness = "int LLVMFuzzerTestOneInput(const char *data, long size)\r\n{ return 0; }"
	box := testbed.Box(t)
	testbed.Write(t, box, "source", testbed.Files{
		"fuzz/read_fuzzer.c": harness, "fuzz/write_fuzzer.cc": harness, "vendor/x/fuzz.c": harness,
		"fuzz/main.c": "int LLVMFuzzerTestOneInput(const char *, long);", "fuzz/old.c": "/* " + harness + " */",
		"fuzz/corpus/read/1": "1", "fuzz/seeds/1": "1", "fuzz/read.dict": "x", "fuzz/words.dict": "x",
	})
	got, err := Harnesses(box, "source")
	must(t, err)
	if diff := cmp.Diff([]Harness{
		{File: "fuzz/read_fuzzer.c", Seeds: []string{"fuzz/corpus/read"}, Dictionaries: []string{"fuzz/read.dict"}},
		{File: "fuzz/write_fuzzer.cc", Seeds: []string{"fuzz/seeds"}, Dictionaries: []string{"fuzz/words.dict"}},
	}, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}
