package parcel

import (
	"bytes"
	"context"
	"os"
	"strings"
	"testing"
	"time"

	"harrow/internal/base/sandbox"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/testbed"
)

// shelf is Content in memory, which counts the blobs that pass.
type shelf struct {
	blobs map[string][]byte
	moved int
}

func (s *shelf) Put(_ context.Context, _ string, blobs []Blob) error {
	for _, blob := range blobs {
		s.blobs[blob.Hash], s.moved = blob.Data, s.moved+1
	}
	return nil
}

func (s *shelf) Get(_ context.Context, _ string, hashes []string, take func(Blob) error) error {
	for _, hash := range hashes {
		s.moved++
		if err := take(Blob{hash, s.blobs[hash]}); err != nil {
			return err
		}
	}
	return nil
}

func (s *shelf) Clear(context.Context, string) error {
	clear(s.blobs)
	return nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestContentMovesOnceAndTheCacheIsBounded(t *testing.T) {
	box, content := testbed.Box(t), &shelf{blobs: map[string][]byte{}}
	packer, seeds := Packer{Box: box, Content: content}, corpus.Corpus{Box: box, Dir: "corpus"}
	c := cache{box: testbed.Box(t), limit: 3 * 4096}
	send := func(binary, seed string, want int) Job {
		t.Helper()
		testbed.Write(t, box, "bin", testbed.Files{"harness": binary})
		_, _, err := seeds.Add([]byte(seed))
		must(t, err)
		content.moved = 0
		job, err := packer.Pack(t.Context(), Job{Coverage: sandbox.Dir("bin").File("harness")}, seeds)
		must(t, err)
		wanted, err := job.placements()
		must(t, err)
		there := testbed.Box(t)
		must(t, c.place(t.Context(), content, "", there, wanted))
		placed, err := there.ReadFile(job.Coverage, 100)
		if err != nil || string(placed) != binary || !there.Exists(seedsDir.File(corpus.Name([]byte(seed)))) || content.moved != want {
			t.Fatalf("%q arrived as %q, %v; %d blobs moved, not %d", binary, placed, err, content.moved, want)
		}
		if kept, err := c.box.Files(cacheDir, "."); err != nil || len(kept) > 3 {
			t.Fatalf("the cache has %v, %v", kept, err)
		}
		return job
	}
	send("one", "a", 4)
	send("one", "a", 0)
	send("one", "b", 2)
	time.Sleep(20 * time.Millisecond) // file times are coarse
	job := send("two", "b", 2)
	send("two", "b", 0)
	hash := string(job.Coverage.Dir)
	must(t, os.WriteFile(c.box.HostFile(cacheDir.File(hash)), []byte("damaged"), 0o600))
	send("two", "b", 1)

	must(t, c.box.RemoveFile(cacheDir.File(hash)))
	content.blobs[hash] = []byte("damaged")
	if err := c.place(t.Context(), content, "", testbed.Box(t), []placement{{hash, job.Coverage}}); err == nil || !strings.Contains(err.Error(), "damaged") {
		t.Errorf("damaged content gives %v", err)
	}
}

func TestAJobNamesNothingOutsideItsFolder(t *testing.T) {
	hash := sandbox.Dir(corpus.Name(nil))
	for _, job := range []Job{
		{Coverage: sandbox.Dir("../..").File("x")}, {Coverage: hash.File("../x")}, {Coverage: hash.File("..")}, {Seeds: []string{"../x"}},
	} {
		if _, err := job.placements(); err == nil {
			t.Errorf("%v and %v pass", job.Coverage, job.Seeds)
		}
	}
}

func TestAResultThatCannotBeTrueIsRefused(t *testing.T) {
	for want, result := range map[string]Result{
		"below zero": {Execs: -1},
		"too large":  {Crashes: [][]byte{bytes.Repeat([]byte{1}, corpus.MaxInput+1)}},
	} {
		encoded, err := result.Encode()
		must(t, err)
		if _, err := Decode(encoded, time.Second); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
