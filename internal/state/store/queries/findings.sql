-- name: SuspectedRevisions :many
SELECT DISTINCT revision_id FROM suspects WHERE pending ORDER BY revision_id;

-- Hashes shuffle them, so a flood of one crash does not keep a later one waiting.
-- name: PendingCrashes :many
SELECT * FROM suspects WHERE pending AND revision_id = ? AND origin != 'hang' ORDER BY hash LIMIT ?;

-- name: PendingHangs :many
SELECT * FROM suspects WHERE pending AND revision_id = ? AND origin = 'hang' ORDER BY hash LIMIT ?;

-- name: ForgetDismissedSuspects :exec
DELETE FROM suspects WHERE NOT pending;

-- The places of undefined behaviour that a harness may pass, with the line numbers of the current
-- build. Another harness's misuse does not count: correct use may reach the same line.
-- name: KnownPlaces :many
SELECT DISTINCT CAST(json_extract(v.crash, '$.check') AS TEXT) AS place
FROM variants AS v JOIN analyses AS a ON a.build_key = v.build_key
JOIN findings AS f ON f.id = v.finding_id JOIN revisions AS r ON r.id = v.revision_id
WHERE json_extract(v.crash, '$.check') != '' AND (f.verdict != 'harness_bug' OR r.harness_id = ?) ORDER BY place;

-- name: CountPendingSuspects :one
SELECT COUNT(*) FROM suspects WHERE pending;

-- name: DismissSuspect :exec
UPDATE suspects SET pending = FALSE, input = x'' WHERE id = ?;

-- name: DismissSuspects :execrows
UPDATE suspects SET pending = FALSE, input = x'' WHERE pending AND revision_id = ?;

-- name: DismissHangs :exec
UPDATE suspects SET pending = FALSE, input = x'' WHERE pending AND revision_id = ? AND origin = 'hang';

-- name: AddFinding :one
INSERT INTO findings (signature, found_in, opened_in, checked_against, snapshot, created_at)
VALUES (?, (SELECT COALESCE(MAX(id), 0) FROM campaigns), (SELECT COALESCE(MAX(id), 0) FROM campaigns), ?, ?, ?)
RETURNING *;

-- name: FindingByID :one
SELECT * FROM findings WHERE id = ?;

-- name: Findings :many
SELECT * FROM findings ORDER BY id;

-- name: SetJudgement :exec
UPDATE findings SET variant_id = ?, class = ?, severity = ?, function = ?, file = ?, line = ?, harness = ?,
                    verdict = ?, by_rules = ?, judgement = ?
WHERE id = ?;

-- name: SetAnalysed :exec
UPDATE findings SET judged_key = ?, regression = ? WHERE id = ?;

-- name: ReopenFinding :exec
UPDATE findings SET status = 'open', duplicate_of = 0, opened_in = (SELECT COALESCE(MAX(c.id), 0) FROM campaigns AS c)
WHERE findings.id = ?;

-- name: SetFindingStatus :exec
UPDATE findings SET status = ?, duplicate_of = ? WHERE id = ?;

-- name: SetFindingChecked :exec
UPDATE findings SET checked_against = ?, snapshot = ?, note = ? WHERE id = ?;

-- name: AddVariant :one
INSERT INTO variants (finding_id, revision_id, input, trials, build_key, log, crash, excerpts)
VALUES (?, ?, ?, ?, ?, ?, ?, ?) RETURNING *;

-- name: Variants :many
SELECT * FROM variants ORDER BY id;

-- name: FindingVariants :many
SELECT * FROM variants WHERE finding_id = ? ORDER BY id;

-- name: HitVariant :exec
UPDATE variants SET hits = hits + 1 WHERE id = ?;

-- name: RefreshVariant :exec
UPDATE variants SET build_key = ?, log = ?, crash = ?, excerpts = ? WHERE id = ?;

-- name: Variant :one
SELECT * FROM variants WHERE id = ?;

-- Those of a harness's revision in use, and of its latest draft.
-- name: RecentVariants :many
SELECT v.* FROM variants AS v JOIN revisions AS r ON r.id = v.revision_id JOIN harnesses AS h ON h.id = r.harness_id
WHERE h.name = ? AND r.id IN (h.revision_id, (SELECT MAX(l.id) FROM revisions AS l WHERE l.harness_id = h.id))
ORDER BY v.id;

-- One that outlives its original has a cause of its own after all.
-- name: ReleaseDuplicates :exec
UPDATE findings SET status = 'open', duplicate_of = 0
WHERE status = 'duplicate' AND duplicate_of IN (SELECT o.id FROM findings AS o WHERE o.status = 'fixed' OR o.verdict = 'harness_bug');

-- name: TreatAsHang :exec
UPDATE suspects SET origin = 'hang' WHERE id = ?;

-- name: SavePatch :exec
INSERT OR REPLACE INTO patches (finding_id, author, diff, passed, checks, also_mends, created_at)
VALUES (?, ?, ?, ?, ?, ?, ?);

-- name: Patches :many
SELECT * FROM patches ORDER BY id;

-- name: HarnessOfRevision :one
SELECT h.name FROM revisions AS r JOIN harnesses AS h ON h.id = r.harness_id WHERE r.id = ?;

-- name: FindingsWithCrash :many
SELECT sqlc.embed(f), v.crash FROM findings AS f JOIN variants AS v ON v.id = f.variant_id ORDER BY f.id;
