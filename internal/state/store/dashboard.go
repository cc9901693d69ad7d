package store

import "context"

// DataVersion returns a number that differs from the last one if another Store, in any process,
// has written since.
func (s *Store) DataVersion(ctx context.Context) (version int, err error) {
	err = s.db.QueryRowContext(ctx, "PRAGMA data_version").Scan(&version) // sqlc knows no pragmas
	return version, err
}
