package workspace

import (
	"context"
	"errors"
	"slices"

	"harrow/internal/base/sandbox"
	"harrow/internal/fuzz/corpus"
)

// productsDir holds files that the project's own programs have written.
const productsDir sandbox.Dir = "work/products"

// KeepProducts adds files that a program of the project has written to the samples.
func (ws *Workspace) KeepProducts(products []corpus.Sample) (err error) {
	for _, p := range products {
		err = errors.Join(err, ws.Box.WriteFile(productsDir.File(corpus.Name(p.Data)+p.Extension), p.Data))
	}
	return err
}

// Products returns those files.
func (ws *Workspace) Products() (products []corpus.Sample, err error) {
	entries, err := ws.Box.Files(productsDir, ".")
	for _, entry := range entries {
		data, err := ws.Box.ReadFile(entry.File, MaxSample)
		if err != nil {
			return nil, err
		}
		products = append(products, corpus.Sample{Extension: corpus.Extension(entry.Name), Data: data})
	}
	return products, err
}

// NamedSamples returns the stock samples, the products and the project's likely inputs, with their extensions.
func (ws *Workspace) NamedSamples(ctx context.Context) ([]corpus.Sample, error) {
	stock, err := corpus.Stock()
	if err != nil {
		return nil, err
	}
	products, err := ws.Products()
	if err != nil {
		return nil, err
	}
	own, err := ws.projectSamples(ctx)
	return slices.Concat(stock, products, own), err
}
