-- River has no heartbeat. Its rescuer goes by when an attempt began, so a live one keeps moving that.
WITH renewed AS (
    UPDATE river_job SET attempted_at = now() WHERE id = $3 AND attempt = $4 AND state = 'running'
), told AS (
    UPDATE harrow_rounds SET seconds = $6, execs = $7 WHERE owner = $1 AND round = $2 AND worker = $5 AND result IS NULL
)
SELECT EXISTS (SELECT FROM harrow_rounds WHERE owner = $1 AND round = $2 AND result IS NULL)
