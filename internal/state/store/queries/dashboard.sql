-- name: selectHeadings :many
SELECT id, status, duplicate_of, class, severity, function, file, line, harness, verdict, opened_in FROM findings ORDER BY id;

-- name: OpenFindingCounts :many
SELECT verdict, severity, COUNT(*) AS total FROM findings WHERE status = 'open' GROUP BY verdict, severity;

-- name: CountActions :one
SELECT COUNT(*) FROM actions;

-- name: LatestActions :many
SELECT * FROM actions ORDER BY id DESC LIMIT ? OFFSET ?;

-- name: LatestHarnessActions :many
SELECT * FROM actions WHERE harness = ? ORDER BY id DESC LIMIT ?;

-- name: HarnessNames :many
SELECT id, name FROM harnesses WHERE state != 'candidate';
