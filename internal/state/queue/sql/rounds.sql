SELECT r.round, r.worker, r.seconds, r.execs, coalesce(octet_length(r.result), -1),
       coalesce(j.state::text, ''), coalesce(j.errors[cardinality(j.errors)] ->> 'error', '')
FROM harrow_rounds AS r LEFT JOIN river_job AS j ON j.id = r.river_job AND j.queue = $2
WHERE r.owner = $1
