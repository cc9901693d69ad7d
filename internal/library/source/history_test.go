package source

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"harrow/internal/testbed"
)

func TestChangesAreCountedFromWhereABranchLeft(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("int kept;\n", 20)
	dir, fork := checkout(t, testbed.Files{"a.c": "1\n2\n3\n4\n5\n", "old.c": long, "gone.c": "x\n", "crlf.c": "1\n2\n"})
	commit(t, dir, testbed.Files{"a.c": "meanwhile\n"})
	git(t, dir, "checkout", "-b", "topic", fork)
	git(t, dir, "mv", "old.c", "moved.c")
	git(t, dir, "rm", "gone.c")
	head := commit(t, dir, testbed.Files{"a.c": "1\ntwo\n3\n5\n", "moved.c": long + "int more;\n", "crlf.c": "1\r\n2\r\n", "blob": "\x00"})
	write(t, dir, testbed.Files{"src/café noir.c": "caf\xe9\n2"})

	box := testbed.Box(t)
	_, err := fetch(t, box, dir, "")
	must(t, err)
	history, err := OpenHistory(t.Context(), box, Origin{Location: dir}, "", "spare")
	must(t, err)
	change, err := history.Since(t.Context(), "main", head, "source", "then")
	must(t, err)
	want := Change{fork, "then", []ChangedFile{{"a.c", []int{2, 4}}, {"moved.c", []int{21}}, {"src/café noir.c", []int{1, 2}}}}
	if diff := cmp.Diff(want, change); diff != "" {
		t.Error(diff)
	}
	if diff, err := history.Diff(t.Context(), head); err != nil || !strings.Contains(diff, "\n+two\n") || !strings.Contains(diff, "GIT binary patch") {
		t.Errorf("the commit reads %q (%v)", diff, err)
	}
}

func TestHistoriesOfRemotesFoldersAndShallowClones(t *testing.T) {
	t.Parallel()
	dir, first := checkout(t, testbed.Files{"lib/a.c": "1"})
	commit(t, dir, testbed.Files{"README": "beside it"})
	second := commit(t, dir, testbed.Files{"lib/a.c": "2"})
	git(t, dir, "tag", "v1.10")
	git(t, dir, "tag", "v1.9")
	shallow := filepath.Join(t.TempDir(), "shallow")
	git(t, dir, "clone", "--depth=1", "file://"+dir, shallow)

	for spelling, want := range map[string]int{"file://" + dir: 3, filepath.Join(dir, "lib"): 2, shallow: 1} {
		origin, err := Parse(spelling)
		must(t, err)
		box := testbed.Box(t)
		history, err := OpenHistory(t.Context(), box, origin, "", "spare")
		must(t, err)
		commits, err := history.Before(t.Context(), second, "")
		must(t, err)
		cut, err := history.Shallow(t.Context())
		if must(t, err); len(commits) != want || cut != (want == 1) || commits[0].Author != "Test" || want == 2 && commits[0].Parents[0] != first {
			t.Errorf("%s has %+v; shallow: %t", spelling, commits, cut)
		}
		if tag, err := history.FirstTag(t.Context(), second); tag != "v1.9" || err != nil {
			t.Errorf("%s: the first tag is %q (%v)", spelling, tag, err)
		}
		must(t, history.Fetch(t.Context(), commits[want-1].Hash, "then"))
		if entries, err := os.ReadDir(box.Host("then")); len(entries) == 0 {
			t.Errorf("%s: its oldest commit has no file (%v)", spelling, err)
		}
	}
}
