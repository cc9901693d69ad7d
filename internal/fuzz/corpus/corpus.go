// Package corpus keeps folders of inputs, each named by the hash of its bytes, so that
// adding one twice changes nothing and no name is ever special to a shell.
package corpus

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"iter"
	"os"

	"harrow/internal/base/sandbox"
)

// MaxInput is the size past which afl-fuzz cuts an input.
const MaxInput = 1 << 20

// Corpus is a folder that only the host writes.
type Corpus struct {
	Box *sandbox.Box
	Dir sandbox.Dir
}

// Name returns the name under which an input is kept.
func Name(input []byte) string {
	sum := sha256.Sum256(input)
	return hex.EncodeToString(sum[:12])
}

// Add stores an input and reports whether it is new. Empty and oversized ones are left out.
func (c Corpus) Add(input []byte) (file sandbox.File, added bool, err error) {
	file = c.Dir.File(Name(input))
	if len(input) == 0 || len(input) > MaxInput || c.Box.Exists(file) {
		return file, false, nil
	}
	return file, true, c.Box.WriteFile(file, input)
}

// AddAll stores the inputs and returns those that are new.
func (c Corpus) AddAll(inputs [][]byte) ([]sandbox.File, error) {
	var files []sandbox.File
	for _, input := range inputs {
		file, added, err := c.Add(input)
		if err != nil {
			return nil, err
		}
		if added {
			files = append(files, file)
		}
	}
	return files, nil
}

// AddEach stores inputs as they come, and returns how many are new.
func (c Corpus) AddEach(inputs iter.Seq2[[]byte, error]) (count int, err error) {
	for input, err := range inputs {
		added := false
		if err == nil {
			_, added, err = c.Add(input)
		}
		if err != nil {
			return count, err
		}
		if added {
			count++
		}
	}
	return count, nil
}

// Each reads files one at a time, passing over those that cannot be inputs.
func Each(box *sandbox.Box, files []sandbox.File) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		for _, file := range files {
			if input, ok, err := Read(box, file); (ok || err != nil) && !yield(input, err) {
				return
			}
		}
	}
}

// Of presents inputs that are in memory the way Each does.
func Of(inputs [][]byte) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		for _, input := range inputs {
			if !yield(input, nil) {
				return
			}
		}
	}
}

// Load reads files into memory.
func Load(box *sandbox.Box, files []sandbox.File) (inputs [][]byte, err error) {
	for input, err := range Each(box, files) {
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, input)
	}
	return inputs, nil
}

// Read returns an input, or false if the file cannot be one: gone, unreadable, oversized or not regular.
func Read(box *sandbox.Box, file sandbox.File) (input []byte, ok bool, err error) {
	input, err = box.ReadFile(file, MaxInput)
	for _, harmless := range []error{fs.ErrNotExist, fs.ErrPermission, sandbox.ErrTooLarge, sandbox.ErrNotRegular} {
		if errors.Is(err, harmless) {
			return nil, false, nil
		}
	}
	return input, err == nil, err
}

// Files lists the inputs in the order of their names. Those are hashes, so any part is a fair sample.
func (c Corpus) Files() ([]sandbox.File, error) {
	entries, err := c.Box.Files(c.Dir, ".")
	return sandbox.FilesOf(entries), err
}

// Snapshot gives the inputs a second name in another folder of the host's, where they stay
// while this corpus changes. Commands may only read that folder.
func (c Corpus) Snapshot(into sandbox.Dir) error {
	files, err := c.Files()
	if err != nil {
		return err
	}
	if err := c.Box.Make(into); err != nil {
		return err
	}
	for _, file := range files {
		err := os.Link(c.Box.HostFile(file), c.Box.HostFile(into.File(file.Name)))
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}

// Remove deletes the inputs.
func (c Corpus) Remove(files []sandbox.File) error {
	for _, file := range files {
		if err := c.Box.RemoveFile(c.Dir.File(file.Name)); err != nil {
			return err
		}
	}
	return nil
}
