-- name: SuspectedRevisions :many
SELECT DISTINCT revision_id FROM suspects WHERE pending ORDER BY revision_id;

-- Hashes shuffle them, so a flood of one crash does not keep a later one waiting.
-- name: pendingCrashes :many
SELECT * FROM suspects WHERE pending AND revision_id = ? AND origin != 'hang' ORDER BY hash LIMIT ?;

-- name: pendingHangs :many
SELECT * FROM suspects WHERE pending AND revision_id = ? AND origin = 'hang' ORDER BY length(input), hash;

-- name: TreatAsHang :exec
UPDATE suspects SET origin = 'hang' WHERE id = ?;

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

-- name: saveFinding :exec
INSERT INTO findings (id, signature, identity, status, duplicate_of, kinship, variant_id, class, severity, function, file, line, harness,
                      verdict, by_rules, judgement, judged_key, regression, found_in, opened_in, checked_against, snapshot, note,
                      ruling, past, created_at)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
ON CONFLICT (id) DO UPDATE SET
    status = excluded.status, duplicate_of = excluded.duplicate_of, kinship = excluded.kinship, variant_id = excluded.variant_id,
    class = excluded.class, severity = excluded.severity, function = excluded.function, file = excluded.file,
    line = excluded.line, harness = excluded.harness, verdict = excluded.verdict, by_rules = excluded.by_rules,
    judgement = excluded.judgement, judged_key = excluded.judged_key, regression = excluded.regression,
    opened_in = excluded.opened_in, checked_against = excluded.checked_against, snapshot = excluded.snapshot, note = excluded.note,
    ruling = excluded.ruling, past = excluded.past;

-- name: selectFinding :one
SELECT * FROM findings WHERE id = ?;

-- name: selectFindings :many
SELECT * FROM findings ORDER BY id;

-- name: saveVariant :exec
INSERT INTO variants (id, finding_id, revision_id, input, earlier, checked, trials, facts, build_key, recipe, log, crash, excerpts)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
ON CONFLICT (id) DO UPDATE SET
    finding_id = excluded.finding_id, facts = excluded.facts, build_key = excluded.build_key, recipe = excluded.recipe,
    log = excluded.log, crash = excluded.crash, excerpts = excluded.excerpts;

-- name: selectVariants :many
SELECT * FROM variants ORDER BY id;

-- name: selectVariantsOf :many
SELECT * FROM variants WHERE finding_id = ? ORDER BY id;

-- name: selectFacts :many
SELECT id, facts FROM variants WHERE facts != 'null';

-- name: HitVariant :exec
UPDATE variants SET hits = hits + 1 WHERE id = ?;

-- A harness's revision in use, and its latest draft.
-- name: RecentRevisionIDs :many
SELECT r.id FROM revisions AS r JOIN harnesses AS h ON h.id = r.harness_id
WHERE h.name = ? AND r.id IN (h.revision_id, (SELECT MAX(l.id) FROM revisions AS l WHERE l.harness_id = h.id));

-- name: CurrentCrashes :many
SELECT v.finding_id, v.crash FROM variants AS v JOIN analyses AS a ON a.build_key = v.build_key ORDER BY v.id;

-- A diff that is checked again keeps its place, from which its file is numbered.
-- name: savePatch :exec
INSERT INTO patches (finding_id, author, diff, passed, checks, also_mends, created_at)
VALUES (?, ?, ?, ?, ?, ?, ?)
ON CONFLICT (finding_id, diff) DO UPDATE SET passed = excluded.passed, checks = excluded.checks, also_mends = excluded.also_mends;

-- name: selectPatches :many
SELECT * FROM patches ORDER BY id;

-- What was found or reopened between campaigns belongs to the one that runs next.
-- name: ClaimFindings :exec
UPDATE findings SET opened_in = @campaign WHERE opened_in > @campaign;

-- name: ReviveSuspect :one
INSERT INTO suspects (revision_id, round_id, origin, hash, input) VALUES (?, 0, 'replay', ?, ?)
ON CONFLICT (revision_id, hash) DO UPDATE SET pending = TRUE, input = excluded.input RETURNING id;
