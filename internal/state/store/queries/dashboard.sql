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

-- Of each leading crash, what its title and its weakness depend on besides its class.
-- name: selectListing :many
SELECT f.id, f.status, f.duplicate_of, f.class, f.severity, f.function, f.file, f.line, f.harness, f.verdict, f.opened_in,
       CAST(COALESCE(json_extract(v.crash, '$.access'), '') AS TEXT) AS access,
       CAST(IIF(f.class = 'unknown-crash', COALESCE(json_extract(v.crash, '$.message'), ''), '') AS TEXT) AS message,
       CAST(COALESCE(json_extract(f.ruling, '$.accepted'), '') AS TEXT) AS accepted
FROM findings AS f LEFT JOIN variants AS v ON v.id = f.variant_id ORDER BY f.id;

-- name: CountFindingsByHarness :many
SELECT harness, verdict, COUNT(*) AS total FROM findings WHERE status != 'duplicate' GROUP BY harness, verdict;

-- name: CountVariants :one
SELECT COUNT(*) FROM variants WHERE build_key = (SELECT a.build_key FROM analyses AS a);

-- name: BuildState :one
SELECT build_key, CAST(api != 'null' AS BOOLEAN) AS has_index FROM analyses;

-- name: FuzzedSeconds :one
SELECT CAST(TOTAL(seconds) AS REAL) FROM rounds;

-- name: RoundGains :many
SELECT number, campaign_id, started_at, project_gain FROM rounds WHERE harness_id = ? AND state = 'done' AND kind != 'trial' ORDER BY id;

-- It changes whenever a round is done, after which that round never does.
-- name: DoneRounds :one
SELECT COUNT(*) AS total, CAST(TOTAL(seconds) AS REAL) AS seconds FROM rounds WHERE state = 'done';
