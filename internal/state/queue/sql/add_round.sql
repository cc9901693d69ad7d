INSERT INTO harrow_rounds (owner, round, job) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING
