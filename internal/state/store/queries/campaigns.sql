-- name: StartCampaign :one
INSERT INTO campaigns (state, stage, planner, snapshot, limits, coverage, started_at)
VALUES ('running', 'fetch', ?, ?, ?, ?, ?) RETURNING *;

-- name: ResumeCampaign :one
UPDATE campaigns SET state = 'running', planner = ?, failure = '', ended_at = NULL WHERE id = ? RETURNING *;

-- name: EndCampaign :exec
UPDATE campaigns SET state = ?, failure = ?, ended_at = ? WHERE id = ?;

-- name: LastCampaign :one
SELECT * FROM campaigns ORDER BY id DESC LIMIT 1;

-- name: Campaigns :many
SELECT * FROM campaigns ORDER BY id;

-- name: SetStage :exec
UPDATE campaigns SET stage = ? WHERE id = ?;

-- name: SetSummary :exec
UPDATE campaigns SET summary = ? WHERE id = ?;

-- name: SetProjectCoverage :exec
UPDATE campaigns SET coverage = ? WHERE id = (SELECT MAX(id) FROM campaigns);

-- name: StepDone :one
SELECT COUNT(*) > 0 FROM steps WHERE name = ?;

-- name: FinishStep :exec
INSERT OR IGNORE INTO steps (name, campaign_id) VALUES (?, ?);

-- name: AddAction :exec
INSERT INTO actions (campaign_id, harness, author, kind, reason, gaps, outcome, gain, created_at)
VALUES ((SELECT MAX(id) FROM campaigns), ?, ?, ?, ?, ?, ?, ?, ?);

-- name: SettleAction :exec
UPDATE actions SET outcome = ?, gain = ? WHERE id = ?;

-- name: Actions :many
SELECT * FROM actions ORDER BY id;

-- name: CampaignActions :many
SELECT * FROM actions WHERE campaign_id = ? ORDER BY id;

-- name: AddNote :exec
INSERT INTO actions (campaign_id, harness, author, kind, reason, gaps, outcome, gain, created_at)
SELECT c.id, @harness, '', 'note', @reason, 'null', '', 0, @created_at FROM campaigns AS c
WHERE c.id = (SELECT MAX(l.id) FROM campaigns AS l)
  AND NOT EXISTS (SELECT 1 FROM actions AS a WHERE a.campaign_id = c.id AND a.kind = 'note' AND a.harness = @harness AND a.reason = @reason);

-- name: AddCampaignTime :exec
UPDATE campaigns SET seconds = campaigns.seconds + @passed WHERE campaigns.state = 'running' AND campaigns.id = (SELECT MAX(l.id) FROM campaigns AS l);

-- name: CampaignShortfalls :many
SELECT outcome, reason FROM actions WHERE campaign_id = ? AND kind = 'note' AND outcome != '' ORDER BY id;

-- name: GivenUp :many
SELECT reason, gaps FROM actions WHERE campaign_id = (SELECT MAX(id) FROM campaigns) AND kind = 'give_up' ORDER BY id;

-- name: SaveReview :exec
INSERT OR REPLACE INTO reviews (campaign_id, review) VALUES ((SELECT MAX(id) FROM campaigns), ?);

-- name: CampaignReview :one
SELECT review FROM reviews WHERE campaign_id = ?;
