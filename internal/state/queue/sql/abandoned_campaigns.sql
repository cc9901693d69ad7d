SELECT owner FROM harrow_campaigns WHERE seen < now() - interval '7 days'
