-- Those that were killed go too.
DELETE FROM harrow_workers WHERE id = $1 OR seen < now() - interval '1 hour'
