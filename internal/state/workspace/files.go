package workspace

import (
	"context"
	"slices"

	"harrow/internal/fuzz/dict"
	"harrow/internal/library/built"
	"harrow/internal/library/source"
)

const (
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
