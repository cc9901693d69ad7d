DELETE FROM harrow_rounds WHERE owner = $1 AND round = $2
