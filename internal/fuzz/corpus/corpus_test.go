package corpus_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"harrow/internal/fuzz/corpus"
	"harrow/internal/testbed"
)

func TestACorpusKeepsEachInputOnce(t *testing.T) {
	c := corpus.Corpus{Box: testbed.Box(t), Dir: "corpus"}
	added, err := c.AddEach(corpus.Of([][]byte{[]byte("one"), []byte("two"), []byte("one"), nil, make([]byte, corpus.MaxInput+1)}))
	if added != 2 || err != nil {
		t.Fatalf("added %d, %v", added, err)
	}
	snapshot := corpus.Corpus{Box: c.Box, Dir: "snapshot"}
	if err := c.Snapshot(snapshot.Dir); err != nil {
		t.Fatal(err)
	}
	files, err := c.Files()
	if err != nil {
		t.Fatal(err)
	}
	if err := c.Remove(files[:1]); err != nil {
		t.Fatal(err)
	}
	if left, err := corpus.Load(c.Box, files); len(left) != 1 || err != nil {
		t.Errorf("after removing one of two, there are %q, %v", left, err)
	}
	if kept, err := snapshot.Files(); len(kept) != 2 || err != nil {
		t.Errorf("the snapshot has %v, %v", kept, err)
	}
}

func reaches(t *rapid.T) (all []corpus.Reach) {
	for i, counts := range rapid.SliceOf(rapid.MapOf(rapid.Uint32Range(1, 12), rapid.Uint32Range(0, 7))).Draw(t, "inputs") {
		reach := corpus.Reach{Name: fmt.Sprint(i), Size: rapid.Int64Range(1, 9).Draw(t, "size")}
		for _, edge := range slices.Sorted(maps.Keys(counts)) {
			reach.Features = append(reach.Features, corpus.Feature(edge<<3|counts[edge]))
		}
		all = append(all, reach)
	}
	return all
}

func TestEssentialInputsHaveEveryFeatureAndNoneIsSpare(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		all, detail := reaches(t), rapid.SampledFrom([]corpus.Detail{corpus.Counts, corpus.Edges}).Draw(t, "detail")
		features := func(inputs []corpus.Reach) int {
			union := map[corpus.Feature]bool{}
			for _, input := range inputs {
				for _, f := range input.Features {
					union[f|corpus.Feature(detail)] = true
				}
			}
			return len(union)
		}
		kept := corpus.Essential(all, detail)
		if features(kept) != features(all) {
			t.Fatalf("%v lose a feature", kept)
		}
		for i := range kept {
			if features(slices.Concat(kept[:i], kept[i+1:])) == features(all) {
				t.Fatalf("%v is spare among %v", kept[i], kept)
			}
		}
	})
}

func TestOfTwoEqualInputsTheSmallerIsEssential(t *testing.T) {
	features := []corpus.Feature{8, 17}
	kept := corpus.Essential([]corpus.Reach{{Name: "large", Size: 9, Features: features}, {Name: "small", Size: 2, Features: features}}, corpus.Counts)
	if len(kept) != 1 || kept[0].Name != "small" {
		t.Errorf("kept %v", kept)
	}
}
