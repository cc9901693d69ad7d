-- name: startRound :one
INSERT INTO rounds (campaign_id, harness_id, revision_id, number, kind, state, planned, started_at, queued)
VALUES (@campaign_id, @harness_id, @revision_id, (SELECT COUNT(*) + 1 FROM rounds AS r WHERE r.harness_id = @harness_id),
        @kind, 'fuzzing', @planned, @started_at, @queued)
RETURNING *;

-- name: SetRoundProgress :exec
UPDATE rounds SET seconds = ?, execs = ?, worker = ? WHERE id = ?;

-- name: saveRound :exec
UPDATE rounds SET state = ?, seconds = ?, execs = ?, new_inputs = ?, crashes = ?, hangs = ?, credits = ?, note = ?,
                  corpus_size = ?, line_gain = ?, project_gain = ?, coverage = ?, project_coverage = ?, worker = ?
WHERE id = ?;

-- name: selectRounds :many
SELECT * FROM rounds ORDER BY id;

-- name: selectCampaignRounds :many
SELECT * FROM rounds WHERE campaign_id = ? ORDER BY id;

-- name: selectHarnessRounds :many
SELECT * FROM rounds WHERE harness_id = ? ORDER BY id;

-- name: selectUnfinishedRounds :many
SELECT * FROM rounds WHERE state != 'done' ORDER BY id;

-- name: AddSuspect :exec
INSERT OR IGNORE INTO suspects (revision_id, round_id, origin, hash, input) VALUES (?, ?, ?, ?, ?);
