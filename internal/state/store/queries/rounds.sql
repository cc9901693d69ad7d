-- name: StartRound :one
INSERT INTO rounds (campaign_id, harness_id, revision_id, number, kind, state, planned, started_at)
VALUES (@campaign_id, @harness_id, @revision_id, (SELECT COUNT(*) + 1 FROM rounds AS r WHERE r.harness_id = @harness_id),
        @kind, 'fuzzing', @planned, @started_at)
RETURNING *;

-- name: SetRoundProgress :exec
UPDATE rounds SET seconds = ?, execs = ? WHERE id = ?;

-- name: StopRound :exec
UPDATE rounds SET state = 'measuring', seconds = ?, execs = ?, new_inputs = ?, crashes = ?, hangs = ?, credits = ?, note = ?
WHERE id = ?;

-- name: FinishRound :one
UPDATE rounds SET state = 'done', corpus_size = ?, line_gain = ?, project_gain = ?, coverage = ?, project_coverage = ?, note = ?
WHERE id = ? RETURNING *;

-- name: Round :one
SELECT * FROM rounds WHERE id = ?;

-- name: Rounds :many
SELECT * FROM rounds ORDER BY id;

-- name: CampaignRounds :many
SELECT * FROM rounds WHERE campaign_id = ? ORDER BY id;

-- name: HarnessRounds :many
SELECT * FROM rounds WHERE harness_id = ? ORDER BY id;

-- name: UnfinishedRounds :many
SELECT * FROM rounds WHERE state != 'done' ORDER BY id;

-- name: AddSuspect :exec
INSERT OR IGNORE INTO suspects (revision_id, round_id, origin, hash, input) VALUES (?, ?, ?, ?, ?);
