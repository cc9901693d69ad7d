CREATE TABLE IF NOT EXISTS harrow_campaigns (
    owner    text PRIMARY KEY,
    project  text NOT NULL,
    platform text NOT NULL,
    seen     timestamptz NOT NULL
);

CREATE TABLE IF NOT EXISTS harrow_workers (
    id       text PRIMARY KEY,
    name     text NOT NULL,
    platform text NOT NULL,
    cores    integer NOT NULL,
    seen     timestamptz NOT NULL
);

CREATE TABLE IF NOT EXISTS harrow_content (
    owner text NOT NULL,
    hash  text NOT NULL,
    data  bytea NOT NULL,
    PRIMARY KEY (owner, hash)
);

-- A round lies here from when it is handed out until its campaign has stored the result.
CREATE TABLE IF NOT EXISTS harrow_rounds (
    owner     text NOT NULL REFERENCES harrow_campaigns ON DELETE CASCADE,
    round     bigint NOT NULL,
    river_job bigint,
    job       bytea NOT NULL,
    worker    text NOT NULL DEFAULT '',
    seconds   double precision NOT NULL DEFAULT 0,
    execs     bigint NOT NULL DEFAULT 0,
    result    bytea,
    PRIMARY KEY (owner, round)
);
