// Package parcel sends a round to another machine, and its finds back. A job names every file by
// its content, so the machine that runs it needs no checkout and no shared disk.
package parcel

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"

	"harrow/internal/base/sandbox"
	"harrow/internal/fuzz/driver"
	"harrow/internal/fuzz/round"
)

// Format changes with the encoding or the meaning of a Job or a Result.
const Format = 2

// Job is a round with all that it takes to sift and measure its finds. In each of its files, Dir is
// the hash of the content.
type Job struct {
	Basis    string         `json:"basis"` // stands for the binaries, and comes back with the result
	Round    round.Job      `json:"round"`
	Replay   driver.Program `json:"replay"`
	Coverage sandbox.File   `json:"coverage"`
	Seeds    []string       `json:"seeds"` // hashes
}

// Blob is content under its corpus.Name.
type Blob struct {
	Hash string
	Data []byte
}

// Content carries files from campaigns to workers. Each belongs to an owner, with whom it goes.
type Content interface {
	// Put stores blobs. Some may be there already.
	Put(ctx context.Context, owner string, blobs []Blob) error
	// Get hands over those that it has, in any order, and perhaps twice.
	Get(ctx context.Context, owner string, hashes []string, take func(Blob) error) error
	// Clear deletes all of an owner's.
	Clear(ctx context.Context, owner string) error
}

// files returns the job's files for changing. The job shares none with a copy of it afterwards.
func (j *Job) files() []*sandbox.File {
	r := &j.Round
	r.Mutators = slices.Clone(r.Mutators)
	files := []*sandbox.File{&r.Fuzz.Program.Binary, &r.Settings.Dictionary, &r.Settings.Tokens, &j.Replay.Binary, &j.Coverage}
	for i := range r.Mutators {
		files = append(files, &r.Mutators[i].File)
	}
	return slices.DeleteFunc(files, func(f *sandbox.File) bool { return *f == sandbox.File{} })
}

var validHash = regexp.MustCompile(`^[0-9a-f]{24}$`)

const seedsDir sandbox.Dir = "seeds"

// placement is where a job wants some content.
type placement struct {
	hash string
	file sandbox.File
}

// placements fails for a job that names anything outside its own folder.
func (j Job) placements() (all []placement, err error) {
	for _, file := range j.files() {
		all = append(all, placement{string(file.Dir), *file})
	}
	for _, hash := range j.Seeds {
		all = append(all, placement{hash, seedsDir.File(hash)})
	}
	for _, p := range all {
		if !validHash.MatchString(p.hash) || p.file.Name != path.Base(p.file.Name) || p.file.Name == ".." {
			return nil, fmt.Errorf("the job is damaged: it names the file %.80q of %.80q", p.file.Name, p.hash)
		}
	}
	return all, nil
}
