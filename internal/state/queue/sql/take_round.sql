UPDATE harrow_rounds AS r SET worker = $3, seconds = 0, execs = 0
FROM harrow_campaigns AS c
WHERE r.owner = $1 AND r.round = $2 AND r.result IS NULL AND c.owner = r.owner
RETURNING c.project, r.job
