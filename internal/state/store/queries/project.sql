-- name: Project :one
SELECT * FROM project;

-- name: SaveProject :exec
INSERT OR REPLACE INTO project (id, name, origin, settings, snapshot) VALUES (1, ?, ?, ?, ?);

-- name: BuildKey :one
SELECT build_key FROM analyses;

-- name: LastBuild :one
SELECT build_key, library, refused FROM analyses;

-- name: Index :one
SELECT api FROM analyses;

-- name: Model :one
SELECT model FROM analyses;

-- The index and the model follow when they are first needed.
-- name: SaveBuild :exec
INSERT OR REPLACE INTO analyses (id, build_key, library, refused, api, model) VALUES (1, ?, ?, ?, 'null', 'null');

-- A build that gave the same library again leaves the index and the model as they are.
-- name: ConfirmBuild :exec
UPDATE analyses SET build_key = ?, library = ?, refused = ?;

-- name: SaveIndex :exec
UPDATE analyses SET api = ?;

-- name: SaveModel :exec
UPDATE analyses SET model = ?;

-- name: InvalidateAnalysis :exec
UPDATE analyses SET build_key = '';

-- name: Corrections :many
SELECT * FROM corrections ORDER BY id;

-- name: AddCorrection :exec
INSERT OR IGNORE INTO corrections (correction, author) VALUES (?, ?);

-- name: CoveredFiles :many
SELECT name, totals, digest FROM covered_files ORDER BY name;

-- name: CoveredFile :one
SELECT detail, digest FROM covered_files WHERE name = ?;

-- name: CoverageDetail :many
SELECT detail FROM covered_files ORDER BY name;

-- name: ClearCoverage :exec
DELETE FROM covered_files;

-- name: AddCoveredFile :exec
INSERT OR REPLACE INTO covered_files (name, totals, detail, digest) VALUES (?, ?, ?, ?);

-- name: ReachedFunctions :many
SELECT * FROM reached;

-- name: LostFunctions :many
SELECT * FROM reached WHERE lost_in > 0 AND lost_in = ? ORDER BY file, function;

-- name: ClearReached :exec
DELETE FROM reached;

-- name: AddReached :exec
INSERT OR IGNORE INTO reached (file, function, lost_in) VALUES (?, ?, ?);
