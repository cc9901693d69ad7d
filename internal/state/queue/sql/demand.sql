-- What waits in a queue, and what other campaigns have there.
SELECT count(*) FILTER (WHERE state != 'running'),
       count(*) FILTER (WHERE args ->> 'owner' != $1),
       count(DISTINCT args ->> 'owner') FILTER (WHERE args ->> 'owner' != $1)
FROM river_job
WHERE queue = $2 AND state IN ('available', 'retryable', 'running', 'scheduled')
