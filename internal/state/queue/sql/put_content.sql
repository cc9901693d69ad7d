INSERT INTO harrow_content (owner, hash, data)
SELECT $1, hash, coalesce(data, '') FROM unnest($2::text[], $3::bytea[]) AS blobs (hash, data)
ON CONFLICT (owner, hash) DO UPDATE SET data = excluded.data WHERE harrow_content.data != excluded.data
