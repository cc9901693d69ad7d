package export

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"path"
	"slices"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/replay"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/harness"
	"harrow/internal/library/built"
	"harrow/internal/state/workspace"
)

// Sifts reports whether a corpus may hold inputs at which libFuzzer stops. Harrow fuzzes past the leaks
// and the undefined behaviour that it has found, or has still to triage.
func Sifts(ctx context.Context, ws *workspace.Workspace) (bool, error) {
	findings, err := ws.Store.Findings(ctx)
	if err != nil {
		return false, err
	}
	pending, err := ws.Store.CountPendingSuspects(ctx)
	return pending > 0 || slices.ContainsFunc(findings, func(f finding.Finding) bool {
		return f.Status != finding.Fixed && (f.Class == sanitizer.Leak || f.Lead().Crash.Check != "")
	}), err
}

// readSeeds divides each item's corpus into its seeds and its stoppers, and counts those.
func readSeeds(ctx context.Context, ws *workspace.Workspace, library *built.Library, all []item) (stoppers int, err error) {
	sifts, err := Sifts(ctx, ws)
	if err != nil {
		return 0, err
	}
	for i := range all {
		it := &all[i]
		var inputs [][]byte
		if err := it.eachInput(func(input []byte) error { inputs = append(inputs, input); return nil }); err != nil {
			return 0, err
		}
		stops := make([]bool, len(inputs))
		if sifts {
			if stops, err = replay.Stoppers(ctx, harness.Rig{Library: library, Revision: it.revision}, inputs); err != nil {
				return 0, err
			}
		}
		for n, input := range inputs {
			if stops[n] {
				it.stoppers, stoppers = append(it.stoppers, input), stoppers+1
			} else {
				it.seeds = append(it.seeds, input)
			}
		}
	}
	return stoppers, nil
}

func (it item) archive() ([]byte, error) {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, input := range it.seeds {
		member, err := archive.Create(corpus.Name(input))
		if err == nil {
			_, err = member.Write(input)
		}
		if err != nil {
			return nil, errors.Join(err, archive.Close())
		}
	}
	err := archive.Close()
	return packed.Bytes(), err
}

// writeSeeds gives each seed a file. libFuzzer tries the empty input anyway, and with it git keeps the folder.
func (it item) writeSeeds(out *folder) {
	name := func(input []byte) string { return path.Join("seeds", it.Name, corpus.Name(input)) }
	for _, input := range it.stoppers { // an earlier export may have taken it
		out.drop(name(input))
	}
	for _, input := range append(it.seeds, nil) {
		out.add(name(input), input, 0o644)
	}
}
