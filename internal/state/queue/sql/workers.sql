SELECT name, platform, cores FROM harrow_workers WHERE seen > now() - $1::interval ORDER BY name
