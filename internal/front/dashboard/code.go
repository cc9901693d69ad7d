package dashboard

import (
	"crypto/sha256"
	"fmt"
	"net/url"

	"harrow/internal/fuzz/cover"
	"harrow/internal/library/api"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
)

// code is what is known of a project's source.
type code struct {
	index     *api.Index
	functions map[string]*api.Function // the public ones, by their IDs
	files     map[string]string        // the names of those that may be shown, by fileID
}

type codeKey struct {
	build   string
	lines   int // that are measured; they may bring files that the index lacks
	indexed bool
}

// fileID stands for a file in addresses, so that no request names a path.
func fileID(name string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(name))) }

func (v *visit) codeKey() (codeKey, error) {
	row, err := store.OrZero(v.ws.Store.BuildState(v.ctx))
	return codeKey{row.BuildKey, v.summary.Campaign.Coverage.V.LinesTotal, row.HasIndex}, err
}

func (v *visit) code() (*code, error) {
	key, err := v.codeKey()
	if err != nil {
		return nil, err
	}
	return v.site.code.get(v.ws.ID, key, func() (*code, error) {
		stored, err := store.OrZero(v.ws.Store.Index(v.ctx))
		if err != nil {
			return nil, err
		}
		c := &code{index: stored.V, functions: map[string]*api.Function{}, files: map[string]string{}}
		if c.index == nil {
			c.index = &api.Index{}
		}
		for i, function := range c.index.Functions {
			c.functions[function.ID] = &c.index.Functions[i]
			c.files[fileID(function.File)] = function.File
		}
		for _, definition := range c.index.Definitions {
			c.files[fileID(definition.File)] = definition.File
		}
		measured, err := v.ws.Store.CoveredFiles(v.ctx)
		for _, file := range measured {
			c.files[fileID(file.Name)] = file.Name
		}
		return c, err
	})
}

// place is a line of source, with a link if its file can be shown.
type place struct {
	cover.Place
	Link string
}

func (c *code) place(file string, line int) place {
	p := place{Place: cover.Place{File: file, Line: line}}
	if id := fileID(file); c.files[id] != "" {
		p.Link = pageLink("source", url.Values{"id": {id}}, (max(1, line)-1)/linesPerPage+1)
		if line > 0 {
			p.Link += fmt.Sprintf("#L%d", line)
		}
	}
	return p
}

// maxParts is how many of the largest unreached parts are explained.
const maxParts = 5

// failingKey changes with the findings of the current build.
type failingKey struct {
	build    string
	variants int64
}

func (v *visit) failingKey() (key failingKey, err error) {
	if key.build, err = store.OrZero(v.ws.Store.BuildKey(v.ctx)); err != nil {
		return key, err
	}
	key.variants, err = v.ws.Store.CountVariants(v.ctx)
	return key, err
}

func (v *visit) failingLines() (map[cover.Place]workspace.FailingLine, error) {
	key, err := v.failingKey()
	if err != nil {
		return nil, err
	}
	return v.site.failing.get(v.ws.ID, key, func() (map[cover.Place]workspace.FailingLine, error) { return v.ws.FailingLines(v.ctx) })
}

type terrainKey struct {
	failingKey
	source   string
	campaign int
	stage    store.Stage // the contract comes with one
	totals   cover.Totals
	actions  int64 // any of them may give up a gap, or correct the contract
}

func (v *visit) terrain() (*code, *workspace.Terrain, error) {
	c, err := v.code()
	if err != nil || len(c.index.Definitions) == 0 {
		return c, &workspace.Terrain{}, err
	}
	last := v.summary.Campaign
	key := terrainKey{source: v.ws.Snapshot.Digest, campaign: last.ID, stage: last.Stage, totals: last.Coverage.V}
	if key.failingKey, err = v.failingKey(); err != nil {
		return nil, nil, err
	}
	if key.actions, err = v.ws.Store.CountActions(v.ctx); err != nil {
		return nil, nil, err
	}
	t, err := v.site.terrain.get(v.ws.ID, key, func() (*workspace.Terrain, error) { return v.ws.Terrain(v.ctx, maxParts) })
	return c, t, err
}
