WITH jobs AS (DELETE FROM river_job WHERE kind = 'harrow_round' AND args ->> 'owner' = $1)
DELETE FROM harrow_campaigns WHERE owner = $1
