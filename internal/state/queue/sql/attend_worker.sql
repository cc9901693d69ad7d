INSERT INTO harrow_workers (id, name, platform, cores, seen) VALUES ($1, $2, $3, $4, now())
ON CONFLICT (id) DO UPDATE SET seen = now()
