UPDATE harrow_rounds SET river_job = $3 WHERE owner = $1 AND round = $2
