package workspace

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/dustin/go-humanize"

	"harrow/internal/base/sandbox"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/dict"
	"harrow/internal/library/source"
)

// MaxSample leaves room for a harness's trailer in the largest input.
const MaxSample = corpus.MaxInput - 4<<10

// Samples returns the project's likely inputs, and what its programs have written.
func (ws *Workspace) Samples(ctx context.Context, patterns ...string) (payloads [][]byte, err error) {
	own, err := ws.projectSamples(ctx, patterns...)
	if err != nil {
		return nil, err
	}
	products, err := ws.Products()
	for _, sample := range slices.Concat(own, products) {
		payloads = append(payloads, sample.Data)
	}
	return payloads, err
}

// projectSamples reads the files that match the patterns or the configuration's, then those that
// look like inputs. Of the first kind, each that is not used gets a note.
func (ws *Workspace) projectSamples(ctx context.Context, patterns ...string) ([]corpus.Sample, error) {
	named, err := ws.named(ctx, "seeds", patterns, ws.Config.Seeds)
	if err != nil {
		return nil, err
	}
	s := samples{room: maxHeld}
	for _, entry := range named {
		if err := s.read(ws.Box, entry); err != nil {
			s.refusals = append(s.refusals, fmt.Sprintf("the seed %s is not used: %v", entry.Name, err))
		}
	}
	const mostNotes = 10
	if more := len(s.refusals) - mostNotes; more > 0 {
		s.refusals = append(s.refusals[:mostNotes], fmt.Sprintf("%d more seeds are not used, for reasons like these", more))
	}
	for _, refusal := range s.refusals {
		if err := ws.Note(ctx, "", refusal); err != nil {
			return nil, err
		}
	}
	guessed, err := source.Samples(ws.Box, SourceDir)
	for _, entry := range guessed {
		_ = s.read(ws.Box, entry) // nobody asked for it
	}
	return s.inputs, err
}

// samples collects inputs, as far as memory allows.
type samples struct {
	inputs   []corpus.Sample
	room     int64
	refusals []string
}

func (s *samples) fits(size int64) error {
	switch {
	case size > MaxSample:
		return fmt.Errorf("it has %s, and an input may have %s", humanize.IBytes(uint64(size)), humanize.IBytes(MaxSample))
	case size > s.room:
		return fmt.Errorf("all seeds together may have %s", humanize.IBytes(maxHeld))
	}
	return nil
}

func (s *samples) add(name string, size int64, read func() ([]byte, error)) error {
	if err := s.fits(size); err != nil {
		return err
	}
	input, err := read()
	if err == nil {
		s.inputs, s.room = append(s.inputs, corpus.Sample{Extension: corpus.Extension(name), Data: input}), s.room-size
	}
	return err
}

// read takes a file, or the members of a seed archive.
func (s *samples) read(box *sandbox.Box, entry sandbox.Entry) error {
	if !source.IsSeedArchive(entry.Name) {
		return s.add(entry.Name, entry.Size, func() ([]byte, error) { return box.ReadFile(entry.File, MaxSample) })
	}
	packed, err := box.ReadFile(entry.File, 4*maxHeld)
	if err != nil {
		return err
	}
	archive, err := zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
	if err != nil {
		return err
	}
	for _, member := range archive.File {
		if err := s.add(member.Name, member.FileInfo().Size(), func() ([]byte, error) { return unpack(member) }); err != nil {
			s.refusals = append(s.refusals, fmt.Sprintf("the seed %s in %s is not used: %v", member.Name, entry.Name, err))
		}
	}
	return nil
}

// unpack reads no more than the member says that it has: package zip sees to that.
func unpack(member *zip.File) ([]byte, error) {
	reader, err := member.Open()
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(reader)
	return data, errors.Join(err, reader.Close())
}

// Dictionaries reads the dictionaries that match the patterns or the configuration's. Lines
// that cannot be read are passed over, with a note.
func (ws *Workspace) Dictionaries(ctx context.Context, patterns ...string) ([]dict.Token, error) {
	entries, err := ws.named(ctx, "dictionaries", patterns, ws.Config.Dictionaries)
	if err != nil {
		return nil, err
	}
	var all []dict.Token
	for _, entry := range entries {
		text, err := ws.Box.ReadFile(entry.File, int64(maxHeld/len(entries)))
		if err == nil {
			var tokens []dict.Token
			tokens, err = dict.Parse(text)
			all = append(all, tokens...)
		}
		if err != nil {
			if err := ws.Note(ctx, "", entry.Name+": "+err.Error()); err != nil {
				return nil, err
			}
		}
	}
	return all, nil
}

// named lists the files that match the patterns, and notes each pattern that matches none.
func (ws *Workspace) named(ctx context.Context, what string, patterns ...[]string) ([]sandbox.Entry, error) {
	all := slices.Concat(patterns...)
	entries, err := source.Glob(ws.Box, SourceDir, all)
	if err != nil {
		return nil, err
	}
	for _, w := range ws.withheld {
		if err := ws.Note(ctx, "", fmt.Sprintf("%s is not used: %s", w.File, w.Reason)); err != nil {
			return nil, err
		}
	}
	for _, pattern := range all {
		if !slices.ContainsFunc(entries, func(e sandbox.Entry) bool { return source.Match(pattern, e.Name) }) {
			if err := ws.Note(ctx, "", fmt.Sprintf("no file matches %s among the %s; paths start at the project's root", pattern, what)); err != nil {
				return nil, err
			}
		}
	}
	return entries, nil
}
