package queue

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"harrow/internal/fuzz/parcel"
)

// content is the parcel.Content that lies in the queue's own database.
type content struct{ pool *pgxpool.Pool }

func (c content) Put(ctx context.Context, owner string, blobs []parcel.Blob) error {
	hashes, data := make([]string, len(blobs)), make([][]byte, len(blobs))
	for i, blob := range blobs {
		hashes[i], data[i] = blob.Hash, blob.Data
	}
	return persist(ctx, func() error {
		_, err := c.pool.Exec(ctx, statement("put_content"), owner, hashes, data)
		return err
	})
}

func (c content) Get(ctx context.Context, owner string, hashes []string, take func(parcel.Blob) error) error {
	var refused error
	err := persist(ctx, func() error {
		var blob parcel.Blob
		rows, _ := c.pool.Query(ctx, statement("get_content"), owner, hashes) // the rows carry its error
		_, err := pgx.ForEachRow(rows, []any{&blob.Hash, &blob.Data}, func() error {
			refused = take(blob)
			return refused
		})
		if refused != nil {
			return nil
		}
		return err
	})
	if refused != nil {
		return refused
	}
	return err
}

func (c content) Clear(ctx context.Context, owner string) error {
	return persist(ctx, func() error {
		_, err := c.pool.Exec(ctx, statement("clear_content"), owner)
		return err
	})
}
