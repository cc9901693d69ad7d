package workspace

import (
	"context"
	"slices"

	"harrow/internal/base/sandbox"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/dict"
	"harrow/internal/library/built"
	"harrow/internal/library/source"
)

const (
	// maxSeed keeps out samples that would slow every execution.
	maxSeed = 256 << 10
	// maxHeld bounds all samples together, and all sources, since they are held in memory.
	maxHeld = 32 << 20
)

// ReadSource reads a file of the project, generated ones included while the build is there.
func (ws *Workspace) ReadSource(name string) ([]byte, error) {
	return built.ReadSource(ws.Box, Tree, name)
}

// Sources reads the library's headers, and the files that hold what the entry functions can
// reach: all files, if there is no entry.
func (ws *Workspace) Sources(ctx context.Context, entry []string) ([]dict.Source, error) {
	names, err := ws.reachable(ctx, entry)
	if err != nil {
		return nil, err
	}
	entries, err := ws.Box.Files(SourceDir, ".")
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if source.IsHeader(entry.Name) && !source.IsExercise(entry.Name) && !source.IsVendored(entry.Name) {
			names = append(names, entry.Name)
		}
	}
	slices.Sort(names)
	var sources []dict.Source
	room := maxHeld
	for _, name := range slices.Compact(names) {
		if text, err := ws.ReadSource(name); err == nil && len(text) <= room { // one that is huge or gone has no tokens to give
			sources, room = append(sources, dict.Source{Name: name, Text: text}), room-len(text)
		}
	}
	return sources, nil
}

func (ws *Workspace) reachable(ctx context.Context, entry []string) (names []string, err error) {
	if len(entry) > 0 {
		index, err := ws.Index(ctx)
		if err != nil {
			return nil, err
		}
		for _, definition := range index.Reach(entry...) {
			names = append(names, definition.File)
		}
	}
	if len(names) > 0 {
		return names, nil
	}
	library, err := ws.Library(ctx)
	if err != nil {
		return nil, err
	}
	for _, unit := range library.Units {
		names = append(names, unit.File)
	}
	return names, nil
}

// MinedTokens returns the tokens in Sources.
func (ws *Workspace) MinedTokens(ctx context.Context, entry []string) ([]dict.Token, error) {
	sources, err := ws.Sources(ctx, entry)
	return dict.Mine(sources), err
}

// Samples reads the project's likely inputs: those that match the patterns or the
// configuration's, then those that look like inputs.
func (ws *Workspace) Samples(patterns ...string) ([][]byte, error) {
	named, err := source.Glob(ws.Box, SourceDir, slices.Concat(patterns, ws.Config.Seeds))
	if err != nil {
		return nil, err
	}
	guessed, err := source.Samples(ws.Box, SourceDir)
	if err != nil {
		return nil, err
	}
	room := int64(maxHeld)
	entries := slices.DeleteFunc(slices.Concat(named, guessed), func(e sandbox.Entry) bool {
		if e.Size > min(room, maxSeed) {
			return true
		}
		room -= e.Size
		return false
	})
	return corpus.Load(ws.Box, sandbox.FilesOf(entries))
}

// Dictionaries reads the dictionaries that match the patterns or the configuration's. Lines
// that cannot be read are passed over, with a note.
func (ws *Workspace) Dictionaries(ctx context.Context, patterns ...string) ([]dict.Token, error) {
	entries, err := source.Glob(ws.Box, SourceDir, slices.Concat(patterns, ws.Config.Dictionaries))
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
