-- +goose Up
-- By the wall clock, while a process was running it; 0 where that was not counted.
ALTER TABLE campaigns ADD COLUMN seconds REAL NOT NULL DEFAULT 0;
-- Of the text that was measured; empty where that is not known.
ALTER TABLE covered_files ADD COLUMN digest TEXT NOT NULL DEFAULT '';

-- The branches that a harness's corpus took when it was last measured.
CREATE TABLE taken (
    harness_id INTEGER PRIMARY KEY REFERENCES harnesses (id),
    build_key  TEXT NOT NULL,
    branches   BLOB NOT NULL
);

-- What a campaign with --since said of its change.
CREATE TABLE reviews (
    campaign_id INTEGER PRIMARY KEY REFERENCES campaigns (id),
    review      TEXT NOT NULL -- JSON
);

-- Every page counts the open findings.
CREATE INDEX findings_by_status ON findings (status, verdict, severity);
