package workspace

import (
	"context"
	"fmt"

	"harrow/internal/fuzz/gap"
	"harrow/internal/usage/contract"
)

// Extent is how far fuzzing has got into the library.
type Extent struct {
	PublicFunctions int         `json:"public_functions"` // whose code is measured
	PublicRun       int         `json:"public_functions_run"`
	Unreached       []Unreached `json:"unreached"` // the largest parts
}

// Unreached is a part of the library that never ran.
type Unreached struct {
	gap.Part
	Reason string `json:"reason"`
	Cure   string `json:"cure"`
}

// Extent describes the project's coverage as last measured, with up to most unreached parts.
func (ws *Workspace) Extent(ctx context.Context, most int) (Extent, error) {
	extent := Extent{Unreached: []Unreached{}}
	m, err := ws.gapMap(ctx)
	if err != nil {
		return extent, err
	}
	model, err := ws.Model(ctx)
	if err != nil {
		return extent, err
	}
	for _, reach := range m.Reach() {
		if extent.PublicFunctions++; reach.Entered {
			extent.PublicRun++
		}
	}
	for _, part := range m.Parts(ws.textOf, most) {
		extent.Unreached = append(extent.Unreached, explainPart(part, model.Function(part.Function)))
	}
	return extent, nil
}

func explainPart(part gap.Part, function *contract.Function) Unreached {
	switch {
	case !part.Uncalled:
		return Unreached{part, fmt.Sprintf("no input takes the branch at %s, in %s", part.Place, part.Function), "name a sample that does under `seeds` in harrow.yaml"}
	case function == nil || function.Obstacle() == "":
		return Unreached{part, "no harness has got as far as calling " + part.Function, "fuzz for longer, or name a harness of your own under `harnesses` in harrow.yaml"}
	case function.Never == leftOut:
		return Unreached{part, part.Function + " is " + leftOut, "see `functions` in harrow.yaml"}
	}
	return Unreached{part, fmt.Sprintf("%s is not called: %s", part.Function, function.Obstacle()), "say how to call it under `contracts` in harrow.yaml"}
}
