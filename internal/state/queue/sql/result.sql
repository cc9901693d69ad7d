SELECT result FROM harrow_rounds WHERE owner = $1 AND round = $2 AND octet_length(result) <= $3
