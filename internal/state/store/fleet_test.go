package store

import (
	"database/sql"
	"errors"
	"io/fs"
	"path/filepath"
	"testing"

	"github.com/pressly/goose/v3"
)

func TestOldRoundsRanOnThisMachine(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	path := filepath.Join(t.TempDir(), FileName)
	db, err := sql.Open("sqlite", path)
	must(err)
	folder, err := fs.Sub(migrations, "migrations")
	must(err)
	provider, err := goose.NewProvider(goose.DialectSQLite3, db, folder)
	must(err)
	_, err = provider.UpTo(t.Context(), 7)
	must(err)
	_, err = db.ExecContext(t.Context(), `INSERT INTO rounds (campaign_id, harness_id, revision_id, number, kind, state, planned, execs, started_at)
		VALUES (1, 1, 1, 1, 'fuzz', 'fuzzing', 30, 77, CURRENT_TIMESTAMP)`)
	must(errors.Join(err, db.Close()))

	s, err := Open(t.Context(), path)
	must(err)
	rounds, err := s.UnfinishedRounds(t.Context())
	must(errors.Join(err, s.Close()))
	if len(rounds) != 1 || rounds[0].Execs != 77 || rounds[0].Out() || rounds[0].Worker != "" {
		t.Errorf("got %+v", rounds)
	}
}
