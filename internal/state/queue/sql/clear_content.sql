DELETE FROM harrow_content WHERE owner = $1
