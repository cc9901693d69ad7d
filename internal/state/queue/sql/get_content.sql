SELECT hash, data FROM harrow_content WHERE owner = $1 AND hash = ANY ($2)
