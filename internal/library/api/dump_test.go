package api

import (
	"bytes"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"harrow/internal/base/sandbox"
	"harrow/internal/testbed"
)

func sampleDump(t *testing.T) (*sandbox.Box, []byte) {
	t.Helper()
	source, err := os.ReadFile("testdata/sample.c")
	if err != nil {
		t.Fatal(err)
	}
	box := testbed.Box(t)
	testbed.Write(t, box, "source", testbed.Files{"sample.c": string(source)})
	var dump bytes.Buffer
	testbed.Run(t, box, sandbox.Command{
		Args: []string{testbed.Tools(t).Clang, "-fsyntax-only", "-Xclang", "-ast-dump=json", "sample.c"},
		Read: []sandbox.Dir{"source"}, WorkDir: box.Path("source"), Stdout: &dump,
	})
	return box, dump.Bytes()
}

// digest takes a dump all the way to an index.
func digest(box *sandbox.Box, dump []byte) (*Index, error) {
	index := &Index{}
	h := headers{index: index, types: newTypeTable(), unnamed: map[uint64]*node{}, declared: map[string]bool{}, text: &sourceText{box, "source", map[string][]string{}}}
	u, code := newUnit(newConstantTable(index)), &program{bodies: map[string]*body{}, tables: map[string]*body{}}
	err := readDump(bytes.NewReader(dump), func(file string) string { return file }, func(scope string, n *node) {
		h.visit(scope, n)
		u.visit(scope, n)
	}, func() {})
	code.add(u)
	index.join(code)
	return index, err
}

// A project controls what clang prints, so no damage to a dump may bring Harrow down.
func TestDamagedDumps(t *testing.T) {
	t.Parallel()
	box, dump := sampleDump(t)
	if index, err := digest(box, dump); err != nil || len(index.Functions) != 1 || !index.Functions[0].Returns.Fresh || index.Definitions[0].LastLine != 14 {
		t.Fatalf("got %+v, %v", index, err)
	}
	whole := bytes.SplitAfter(dump, []byte("\n"))
	random := rand.New(rand.NewPCG(1, 1))
	for range 100 {
		if _, err := digest(box, slices.Concat(whole[:1+random.IntN(len(whole)-2)]...)); err == nil {
			t.Error("a dump that is cut short was accepted")
		}
	}
	for range 1000 {
		lines := slices.Clone(whole)
		for range 1 + random.IntN(30) {
			at, other := random.IntN(len(lines)), whole[random.IntN(len(whole))]
			// Mostly a member gets another's value, which keeps the brackets balanced.
			if random.IntN(20) == 0 || bytes.HasSuffix(lines[at], []byte("\",\n")) && bytes.HasSuffix(other, []byte("\",\n")) {
				lines[at] = other
			}
		}
		index, _ := digest(box, slices.Concat(lines...)) // an error is as good an outcome as any
		for _, d := range index.Definitions {
			if d.Lines() < 1 || slices.ContainsFunc(d.Calls, func(callee int) bool { return callee >= len(index.Definitions) }) {
				t.Fatalf("got %+v", d)
			}
		}
	}
}

func FuzzTypes(f *testing.F) {
	for _, printed := range []string{"const char *const *", "int (*)(void *, ...)", "struct a[3]", "(", "int (*(*)(int))(", "a", "&", ")("} {
		f.Add(printed)
	}
	f.Fuzz(func(t *testing.T, printed string) {
		types := newTypeTable()
		types.typedefs["a"] = "a *"
		if parsed := types.parse(printed, "space::"); (parsed.Base == Func) != (parsed.Signature != nil) {
			t.Errorf("%q gave %+v", printed, parsed)
		}
	})
}
