// Package store owns fuzz_context.db, a project's only memory. The schema is in migrations,
// the statements are in queries, and sqlc generates the Go that joins them.
package store

//go:generate go tool -modfile=../../../tools/go.mod sqlc generate

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"harrow/internal/base/hint"
)

// FileName is the database's name in a project's folder.
const FileName = "fuzz_context.db"

// ErrNotFound is what a query for one row returns when there is none.
var ErrNotFound = sql.ErrNoRows

//go:embed migrations/*.sql
var migrations embed.FS

// Store is an open database. It is safe for concurrent use.
type Store struct {
	*Queries
	db *sql.DB
}

// Open opens or creates the database, and brings an older format up to date.
func Open(ctx context.Context, path string) (*Store, error) { return open(ctx, path, "rwc") }

// Reopen is Open for a database that must exist, so that a reader cannot bring back a project that is being deleted.
func Reopen(ctx context.Context, path string) (*Store, error) { return open(ctx, path, "rw") }

func open(ctx context.Context, path, mode string) (*Store, error) {
	dsn := url.URL{Scheme: "file", Path: path, RawQuery: "mode=" + mode + "&_pragma=busy_timeout(30000)&_pragma=journal_mode(WAL)" +
		"&_pragma=synchronous(NORMAL)&_pragma=foreign_keys(1)&_txlock=immediate&_time_format=sqlite"}
	db, err := sql.Open("sqlite", dsn.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1) // SQLite has one writer, so queueing here beats polling its lock
	if err := migrate(ctx, db, path); err != nil {
		return nil, errors.Join(fmt.Errorf("opening %s: %w", path, err), db.Close())
	}
	return &Store{New(db), db}, nil
}

func migrate(ctx context.Context, db *sql.DB, path string) (err error) {
	folder, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectSQLite3, db, folder)
	if err != nil {
		return err
	}
	lock := flock.New(path + ".migrating")
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lock.Close()) }()
	stored, newest, err := provider.GetVersions(ctx)
	switch {
	case err != nil:
		return err
	case stored > newest:
		return hint.Wrap(fmt.Errorf("it has format %d, and this Harrow reads up to %d", stored, newest),
			"a newer Harrow wrote it; upgrade, or set HARROW_HOME to another folder")
	case stored < newest:
		_, err = provider.Up(ctx)
	}
	return err
}

// Close closes the database.
func (s *Store) Close() error { return s.db.Close() }

// Atomically runs change in a transaction. It must use q alone: the Store waits until it is over.
func (s *Store) Atomically(ctx context.Context, change func(q *Queries) error) error {
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := change(s.WithTx(tx)); err != nil {
		_ = tx.Rollback() // an ended context has rolled back already, and err says what matters
		return err
	}
	return tx.Commit()
}

// OrZero turns the absence of a row into the zero value.
func OrZero[T any](row T, err error) (T, error) {
	if errors.Is(err, ErrNotFound) {
		return row, nil
	}
	return row, err
}

// DiskFull reports whether SQLite, Harrow or a tool that it ran failed for lack of space.
func DiskFull(err error) bool {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		return e.Code() == sqlite3.SQLITE_FULL || e.Code() == sqlite3.SQLITE_IOERR_SHMSIZE
	}
	return err != nil && strings.Contains(strings.ToLower(err.Error()), syscall.ENOSPC.Error())
}
