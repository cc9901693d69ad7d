package parcel

import (
	"context"
	"os"
	"path"
	"sync"

	"harrow/internal/base/sandbox"
	"harrow/internal/fuzz/corpus"
)

const (
	// maxFile is below the most that PostgreSQL takes in one value.
	maxFile = 900 << 20
	// batchBytes bounds the inputs that are held for sending.
	batchBytes = 8 << 20
	// smallFile is hashed each time. Most such files are written anew for each round.
	smallFile = 256 << 10
)

// Packer sends a campaign's files, each once. It is safe for concurrent use.
type Packer struct {
	Box     *sandbox.Box
	Content Content
	Owner   string

	mutex  sync.Mutex
	sent   map[string]bool
	hashes map[version]string
}

// version tells a file from what had its name before.
type version struct {
	file          sandbox.File
	size, changed int64
}

// Pack sends the files of a job and its seeds, and returns the job as it names them by content.
func (p *Packer) Pack(ctx context.Context, job Job, seeds corpus.Corpus) (Job, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.sent == nil {
		p.sent, p.hashes = map[string]bool{}, map[version]string{}
	}
	for _, file := range job.files() {
		hash, err := p.sendFile(ctx, *file)
		if err != nil {
			return job, err
		}
		*file = sandbox.Dir(hash).File(path.Base(file.Name))
	}
	var err error
	job.Round.Fuzz.Seeds = seedsDir
	job.Seeds, err = p.sendInputs(ctx, seeds)
	return job, err
}

// Doubt has everything sent again, in case some of it has been lost.
func (p *Packer) Doubt() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.sent = nil
}

func (p *Packer) sendFile(ctx context.Context, file sandbox.File) (hash string, err error) {
	info, err := os.Lstat(p.Box.HostFile(file))
	if err != nil {
		return "", err
	}
	now := version{file, info.Size(), info.ModTime().UnixNano()}
	if hash, known := p.hashes[now]; known {
		return hash, nil
	}
	data, err := p.Box.ReadFile(file, maxFile)
	if err != nil {
		return "", err
	}
	if hash = corpus.Name(data); !p.sent[hash] {
		err = p.send(ctx, []Blob{{hash, data}})
	}
	if err == nil && len(data) > smallFile {
		p.hashes[now] = hash
	}
	return hash, err
}

// sendInputs passes over an input that leaves the corpus meanwhile.
func (p *Packer) sendInputs(ctx context.Context, inputs corpus.Corpus) (hashes []string, err error) {
	files, err := inputs.Files()
	if err != nil {
		return nil, err
	}
	var unsent []sandbox.File
	for _, file := range files {
		if p.sent[file.Name] {
			hashes = append(hashes, file.Name)
		} else {
			unsent = append(unsent, file)
		}
	}
	var batch []Blob
	size := 0
	for input, err := range corpus.Each(p.Box, unsent) {
		if err != nil {
			return nil, err
		}
		blob := Blob{corpus.Name(input), input}
		hashes, batch, size = append(hashes, blob.Hash), append(batch, blob), size+len(input)
		if size >= batchBytes {
			if err := p.send(ctx, batch); err != nil {
				return nil, err
			}
			batch, size = nil, 0
		}
	}
	return hashes, p.send(ctx, batch)
}

func (p *Packer) send(ctx context.Context, blobs []Blob) error {
	if len(blobs) == 0 {
		return nil
	}
	if err := p.Content.Put(ctx, p.Owner, blobs); err != nil {
		return err
	}
	for _, blob := range blobs {
		p.sent[blob.Hash] = true
	}
	return nil
}
