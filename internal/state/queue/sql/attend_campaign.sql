INSERT INTO harrow_campaigns (owner, project, platform, seen) VALUES ($1, $2, $3, now())
ON CONFLICT (owner) DO UPDATE SET platform = excluded.platform, seen = now()
