SELECT project, platform FROM harrow_campaigns WHERE platform != $1 AND seen > now() - $2::interval
