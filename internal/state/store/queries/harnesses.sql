-- name: AddHarness :exec
INSERT OR IGNORE INTO harnesses (name, origin, state, target) VALUES (?, ?, 'candidate', ?);

-- name: Harnesses :many
SELECT * FROM harnesses ORDER BY id;

-- name: AdmittedHarnesses :many
SELECT * FROM harnesses WHERE state = 'admitted' ORDER BY id;

-- name: Harness :one
SELECT * FROM harnesses WHERE id = ?;

-- name: HarnessNamed :one
SELECT * FROM harnesses WHERE name = ?;

-- name: AdmitHarness :exec
UPDATE harnesses SET state = 'admitted', reason = '', revision_id = ?, build_key = ?, format = ? WHERE id = ?;

-- name: SetHarnessAside :exec
UPDATE harnesses SET state = ?, reason = ?, build_key = ? WHERE id = ?;

-- name: SetHarnessCoverage :exec
UPDATE harnesses SET coverage = ?, corpus_size = ? WHERE id = ?;

-- name: AddRevision :one
INSERT INTO revisions (harness_id, number, author, source, language, flags, layout, file, created_at)
VALUES (@harness_id, (SELECT COUNT(*) + 1 FROM revisions AS r WHERE r.harness_id = @harness_id),
        @author, @source, @language, @flags, @layout, @file, @created_at)
RETURNING *;

-- name: Revision :one
SELECT * FROM revisions WHERE id = ?;

-- name: Revisions :many
SELECT * FROM revisions WHERE harness_id = ? ORDER BY number;

-- name: SetRejection :exec
UPDATE revisions SET rejection = ? WHERE id = ?;

-- name: Dictionaries :many
SELECT * FROM dictionaries WHERE harness_id = ?;

-- name: SaveDictionary :exec
INSERT OR REPLACE INTO dictionaries (harness_id, origin, tokens) VALUES (?, ?, ?);
