package workspace

import (
	"context"
	"errors"
	"fmt"

	"harrow/internal/crash/finding"
	"harrow/internal/fuzz/cover"
	"harrow/internal/fuzz/gap"
	"harrow/internal/library/api"
	"harrow/internal/usage/contract"
)

// Extent is how far fuzzing has got into the library.
type Extent struct {
	PublicFunctions int         `json:"public_functions"` // whose code is measured
	PublicRun       int         `json:"public_functions_run"`
	PublicTraced    int         `json:"public_functions_traced"`    // whose calls from a harness were; 0 if there was no time for that
	PublicSucceeded int         `json:"public_functions_succeeded"` // of those
	Unreached       []Unreached `json:"unreached"`                  // the largest parts
}

// Unreached is a part of the library that never ran.
type Unreached struct {
	gap.Part
	Obstacle
}

// Obstacle is why code is unreached, and what would open it.
type Obstacle struct {
	Reason  string     `json:"reason"`
	Cure    string     `json:"cure"`
	Finding finding.ID `json:"finding,omitempty"` // whose input does get there
}

// Terrain is the coverage of today's source, with all that is known of why the rest is unreached.
// It needs no open workspace.
type Terrain struct {
	Report cover.Report
	Reach  []gap.Reach
	Gaps   []gap.Gap // those that were given up too
	Extent Extent

	index   *api.Index
	model   *contract.Model
	failing map[cover.Place]FailingLine
	givenUp map[cover.Place]string
}

// Terrain surveys the project's coverage as last measured, with up to most unreached parts.
func (ws *Workspace) Terrain(ctx context.Context, most int) (t *Terrain, err error) {
	t = &Terrain{Extent: Extent{Unreached: []Unreached{}}}
	if t.index, err = ws.Index(ctx); err != nil {
		return nil, err
	}
	if t.model, err = ws.Model(ctx); errors.Is(err, errNotIndexed) { // it follows the index in a moment
		t.model = &contract.Model{}
	} else if err != nil {
		return nil, err
	}
	if t.Report, err = ws.currentCoverage(ctx); err != nil {
		return nil, err
	}
	if t.failing, err = ws.FailingLines(ctx); err != nil {
		return nil, err
	}
	if t.givenUp, err = ws.givenUp(ctx); err != nil {
		return nil, err
	}
	m := gap.New(t.index, t.Report)
	t.Reach, t.Gaps = m.Reach(), m.Gaps(ws.textOf)
	for _, reach := range t.Reach {
		if t.Extent.PublicFunctions++; reach.Entered {
			t.Extent.PublicRun++
		}
	}
	t.Extent.PublicTraced, t.Extent.PublicSucceeded = t.Report.Traced()
	for _, part := range m.Parts(ws.textOf, most) {
		obstacle := t.Untaken(part.Place, part.Function)
		if part.Uncalled {
			obstacle = t.Uncalled(part.Function)
		}
		t.Extent.Unreached = append(t.Extent.Unreached, Unreached{part, obstacle})
	}
	return t, nil
}

// Extent is that of the Terrain.
func (ws *Workspace) Extent(ctx context.Context, most int) (Extent, error) {
	t, err := ws.Terrain(ctx, most)
	if err != nil {
		return Extent{}, err
	}
	return t.Extent, nil
}

// Untaken explains a gap, which lies in the function.
func (t *Terrain) Untaken(at cover.Place, function string) Obstacle {
	branch := fmt.Sprintf("the branch at %s, in %s", at, function)
	if id := t.failsFrom(at); id != 0 {
		return Obstacle{"only inputs that fail take " + branch, "see " + id.String(), id}
	}
	obstacle := Obstacle{Reason: "no input takes " + branch, Cure: "name a sample that does under `seeds` in harrow.yaml"}
	if why := t.givenUp[at]; why != "" {
		obstacle.Reason += " (" + why + ")"
		obstacle.Cure = "if an input can, name such a sample under `seeds` in harrow.yaml"
	}
	return obstacle
}

// failsFrom returns a finding whose input runs one of the unreached lines that begin at a place, or 0.
func (t *Terrain) failsFrom(at cover.Place) finding.ID {
	file, _ := t.Report.File(at.File)
	last := at.Line
	if definition := t.index.Definitions.At(at.File, at.Line); definition != nil {
		last = definition.LastLine
	}
	for _, line := range file.Between(at.Line, last) {
		if line.Hits > 0 {
			break
		}
		if failing, ok := t.failing[cover.Place{File: at.File, Line: line.Number}]; ok {
			return failing.Finding
		}
	}
	return 0
}

// Uncalled explains a public function that never ran.
func (t *Terrain) Uncalled(id string) Obstacle {
	function := t.model.Function(id)
	switch {
	case function == nil || function.Obstacle() == "":
	case function.Never == leftOut:
		return Obstacle{Reason: id + " is " + leftOut, Cure: "see `functions` in harrow.yaml"}
	default:
		return Obstacle{Reason: fmt.Sprintf("%s is not called: %s", id, function.Obstacle()), Cure: "say how to call it under `contracts` in harrow.yaml"}
	}
	if reach := t.index.Reach(id); len(reach) > 0 {
		if found := t.failsFrom(cover.Place{File: reach[0].File, Line: reach[0].FirstLine}); found != 0 {
			return Obstacle{"only inputs that fail call " + id, "see " + found.String(), found}
		}
	}
	return Obstacle{Reason: "no harness has got as far as calling " + id, Cure: "fuzz for longer, or name a harness of your own under `harnesses` in harrow.yaml"}
}
