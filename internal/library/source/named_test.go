package source

import (
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"

	"harrow/internal/testbed"
)

func TestNamedFilesReachTheSnapshot(t *testing.T) {
	dir, _ := checkout(t, testbed.Files{"a.c": "a", "seeds/plain": "p", ".gitignore": "corpus\nstore\nout\n.env\n*.dict\n"})
	write(t, dir, testbed.Files{"corpus/deep/1": "1", "store/far": "f", "store/unnamed": "u", "out/a.o": "o", ".env": "s", "x.dict": "d"})
	must(t, os.Symlink("../store/far", dir+"/seeds/linked"))
	must(t, os.Symlink("../corpus", dir+"/seeds/more"))
	must(t, os.Symlink(folder(t, testbed.Files{"secret": "s"})+"/secret", dir+"/seeds/outer"))
	box := testbed.Box(t)
	origin, err := Parse(dir)
	must(t, err)
	plain, err := Fetch(t.Context(), box, origin, "", "source")
	must(t, err)

	patterns := []string{"seeds", "*.dict", ".env", "absent/*"}
	whole, withheld, err := AddNamed(t.Context(), box, origin, "source", plain, patterns)
	must(t, err)
	expectFiles(t, box, ".gitignore=corpus\nstore\nout\n.env\n*.dict\n", "a.c=a", "corpus/deep/1=1", "seeds/plain=p", "store/far=f", "x.dict=d")
	if whole.Digest == plain.Digest {
		t.Error("the digest does not cover the added files")
	}
	want := []Withheld{{"seeds/outer", "is a link that leaves the project"}, {".env", "is hidden, and git ignores it"}}
	if diff := cmp.Diff(want, withheld); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
	found, err := Glob(box, "source", patterns)
	must(t, err)
	var names []string
	for _, file := range found {
		names = append(names, file.Name)
	}
	if diff := cmp.Diff([]string{"seeds/linked", "seeds/more/deep/1", "seeds/plain", "x.dict"}, names); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func TestSHA256Repositories(t *testing.T) {
	dir := folder(t, nil)
	git(t, dir, "init", "--initial-branch=main", "--object-format=sha256")
	first := commit(t, dir, testbed.Files{"a.c": "1"})
	second := commit(t, dir, testbed.Files{"a.c": "2"})
	for _, spelling := range []string{dir, "file://" + dir} {
		for ref, want := range map[string][2]string{"": {second, "a.c=2"}, first: {first, "a.c=1"}, first[:10]: {first, "a.c=1"}} {
			box := testbed.Box(t)
			snapshot, err := fetch(t, box, spelling, ref)
			must(t, err)
			if expectFiles(t, box, want[1]); snapshot.Commit != want[0] {
				t.Errorf("%s at %q is commit %s, want %s", spelling, ref, snapshot.Commit, want[0])
			}
		}
	}
}

func TestAFileInTheSameFolderIsNearest(t *testing.T) {
	near, below, far := Distance("tests/fuzz/a.c", "tests/fuzz/b.c"), Distance("tests/fuzz/a.c", "tests/fuzz/aid/b.c"), Distance("tests/fuzz/a.c", "tools/b.c")
	if near != 0 || below != 1 || far != 3 {
		t.Errorf("distances are %d, %d and %d", near, below, far)
	}
}
