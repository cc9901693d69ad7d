-- The first result is the one that counts.
UPDATE harrow_rounds SET worker = $3, result = $4 WHERE owner = $1 AND round = $2 AND result IS NULL
