-- name: StartTranscript :one
INSERT INTO transcripts (campaign_id, step, taskflow, subject, model, started_at) VALUES (?, ?, ?, ?, ?, ?) RETURNING id;

-- name: ChargeTranscript :exec
UPDATE transcripts
SET input_tokens = input_tokens + @input_tokens, cache_read_tokens = cache_read_tokens + @cache_read_tokens,
    cache_write_tokens = cache_write_tokens + @cache_write_tokens, output_tokens = output_tokens + @output_tokens,
    cost_usd = cost_usd + @cost_usd
WHERE id = @id;

-- name: EndTranscript :exec
UPDATE transcripts SET outcome = ?, detail = ?, proposal = ?, ended_at = ? WHERE id = ?;

-- name: Transcripts :many
SELECT * FROM transcripts ORDER BY id;

-- name: Transcript :one
SELECT * FROM transcripts WHERE id = ?;

-- name: LastTranscriptOfStep :one
SELECT * FROM transcripts WHERE campaign_id = ? AND step = ? ORDER BY id DESC LIMIT 1;

-- name: CampaignCost :one
SELECT CAST(TOTAL(cost_usd) AS REAL) FROM transcripts WHERE campaign_id = ?;

-- name: AddMessage :exec
INSERT INTO messages (transcript_id, speaker, tool, text) VALUES (?, ?, ?, ?);

-- name: Messages :many
SELECT * FROM messages WHERE transcript_id = ? ORDER BY id;

-- name: SubmittedTranscripts :many
SELECT * FROM transcripts WHERE campaign_id = (SELECT MAX(id) FROM campaigns) AND outcome = 'submitted' ORDER BY id;
