-- +goose Up
-- JSON: what the user has said of it.
ALTER TABLE findings ADD COLUMN ruling TEXT NOT NULL DEFAULT '{}';
-- JSON: what bisecting has shown.
ALTER TABLE findings ADD COLUMN past TEXT NOT NULL DEFAULT '{}';
-- The user has retired it.
ALTER TABLE harnesses ADD COLUMN removed BOOLEAN NOT NULL DEFAULT FALSE;

-- The functions that ran when the last campaign ended, and those that it was the first not to reach.
CREATE TABLE reached (
    file     TEXT NOT NULL,
    function TEXT NOT NULL,
    lost_in  INTEGER NOT NULL, -- that campaign, or 0
    PRIMARY KEY (file, function)
);
CREATE INDEX reached_lost ON reached (lost_in) WHERE lost_in > 0;
