package store

import (
	"database/sql"
	"errors"
	"io/fs"
	"path/filepath"
	"testing"

	"github.com/pressly/goose/v3"

	"harrow/internal/crash/finding"
)

func TestOldSignaturesBecomeIdentitiesAndGuessedBansGo(t *testing.T) {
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
	_, err = provider.UpTo(t.Context(), 3)
	must(err)
	want := []finding.Identity{{Fault: "abort: é::operator() < parse"}, {Fault: "abort: é::operator()", Harness: "read.v2"}}
	for _, identity := range want {
		_, err = db.ExecContext(t.Context(), `INSERT INTO findings (signature, found_in, opened_in, checked_against, snapshot, created_at)
			VALUES (?, 1, 1, '', '{}', CURRENT_TIMESTAMP)`, identity.String())
		must(err)
	}
	_, err = db.ExecContext(t.Context(), `INSERT INTO corrections (correction, author) VALUES
		('{"function":"guessed","never":"F12: it looks misused"}', 'builtin'),
		('{"function":"unlinked","never":"Fails to link: undefined"}', 'builtin'),
		('{"function":"held","params":[{"name":"n","max":0}]}', 'builtin'),
		('{"function":"argued","never":"F3: it frees its argument"}', 'some-model')`)
	must(err)
	must(db.Close())

	s, err := Open(t.Context(), path)
	must(err)
	var kept string
	must(s.db.QueryRowContext(t.Context(), `SELECT group_concat(json_extract(correction, '$.function'), ' ' ORDER BY id) FROM corrections`).Scan(&kept))
	if kept != "unlinked held argued" {
		t.Errorf("the corrections that are kept: %s", kept)
	}
	got, err := s.Findings(t.Context())
	must(errors.Join(err, s.Close()))
	if len(got) != 2 || got[0].Identity != want[0] || got[1].Identity != want[1] {
		t.Errorf("got %+v", got)
	}
}
