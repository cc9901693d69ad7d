-- name: addHarness :exec
INSERT OR IGNORE INTO harnesses (name, origin, state, target) VALUES (?, ?, 'candidate', ?);

-- name: selectHarnesses :many
SELECT * FROM harnesses ORDER BY id;

-- name: selectAdmittedHarnesses :many
SELECT * FROM harnesses WHERE state = 'admitted' ORDER BY id;

-- name: selectHarness :one
SELECT * FROM harnesses WHERE id = ?;

-- name: selectHarnessNamed :one
SELECT * FROM harnesses WHERE name = ?;

-- name: saveStanding :exec
UPDATE harnesses SET state = ?, reason = ?, lapsed = ?, removed = ?, revision_id = ?, build_key = ?, format = ? WHERE id = ?;

-- name: SetHarnessCoverage :exec
UPDATE harnesses SET coverage = ?, corpus_size = ? WHERE id = ?;

-- name: addRevision :one
INSERT INTO revisions (harness_id, number, author, source, language, flags, layout, file, terms, created_at)
VALUES (@harness_id, (SELECT COUNT(*) + 1 FROM revisions AS r WHERE r.harness_id = @harness_id),
        @author, @source, @language, @flags, @layout, @file, @terms, @created_at)
RETURNING id;

-- name: selectRevision :one
SELECT sqlc.embed(r), h.name FROM revisions AS r JOIN harnesses AS h ON h.id = r.harness_id WHERE r.id = ?;

-- name: selectRevisions :many
SELECT sqlc.embed(r), h.name FROM revisions AS r JOIN harnesses AS h ON h.id = r.harness_id WHERE h.id = ? ORDER BY r.number;

-- name: SetRejection :exec
UPDATE revisions SET rejection = ? WHERE id = ?;

-- name: selectDictionaries :many
SELECT * FROM dictionaries WHERE harness_id = ?;

-- name: saveDictionary :exec
INSERT OR REPLACE INTO dictionaries (harness_id, origin, tokens) VALUES (?, ?, ?);

-- name: SaveTaken :exec
INSERT OR REPLACE INTO taken (harness_id, build_key, branches) VALUES (?, ?, ?);

-- name: TakenByAdmitted :many
SELECT t.harness_id, t.build_key, t.branches, h.coverage FROM taken AS t JOIN harnesses AS h ON h.id = t.harness_id
WHERE h.state = 'admitted' AND h.build_key = t.build_key;
