package parcel

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"harrow/internal/base/sandbox"
	"harrow/internal/fuzz/corpus"
)

const cacheDir sandbox.Dir = "cache"

// cache keeps the content that was used last. Jobs get links to it, so nothing is taken from one that runs.
type cache struct {
	box   *sandbox.Box
	limit int64
	mutex sync.Mutex
}

// place puts content where a job wants it, and fetches what is missing or has been damaged.
func (c *cache) place(ctx context.Context, from Content, owner string, into *sandbox.Box, wanted []placement) (err error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	missing, now := map[string]bool{}, time.Now()
	for _, p := range wanted {
		file := cacheDir.File(p.hash)
		if data, err := c.box.ReadFile(file, maxFile); err != nil || corpus.Name(data) != p.hash || os.Chtimes(c.box.HostFile(file), now, now) != nil {
			missing[p.hash] = true
		}
	}
	defer func() { err = errors.Join(err, c.trim()) }()
	if err := c.fetch(ctx, from, owner, missing); err != nil {
		return err
	}
	for _, p := range wanted {
		if err := into.Make(p.file.Dir); err != nil {
			return err
		}
		if err := os.Link(c.box.HostFile(cacheDir.File(p.hash)), into.HostFile(p.file)); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}

func (c *cache) fetch(ctx context.Context, from Content, owner string, missing map[string]bool) error {
	if len(missing) == 0 {
		return nil
	}
	err := from.Get(ctx, owner, slices.Collect(maps.Keys(missing)), func(blob Blob) error {
		if !missing[blob.Hash] || corpus.Name(blob.Data) != blob.Hash {
			return nil
		}
		delete(missing, blob.Hash)
		return c.box.WriteProgram(cacheDir.File(blob.Hash), blob.Data)
	})
	if err == nil && len(missing) > 0 {
		return fmt.Errorf("%d of the job's files are missing from the queue, or damaged", len(missing))
	}
	return err
}

// trim deletes what was used longest ago, until the rest fits.
func (c *cache) trim() error {
	const block = 4096 // what the smallest file takes
	entries, err := os.ReadDir(c.box.Host(cacheDir))
	if err != nil {
		return err
	}
	files := make([]fs.FileInfo, len(entries))
	for i, entry := range entries {
		if files[i], err = entry.Info(); err != nil {
			return err
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var total int64
	for _, file := range files {
		if total += max(block, file.Size()); total > c.limit {
			err = errors.Join(err, c.box.RemoveFile(cacheDir.File(file.Name())))
		}
	}
	return err
}
