-- +goose Up
-- One row per bug. The columns from class to harness repeat what its leading variant says.
CREATE TABLE findings (
    id              INTEGER PRIMARY KEY,
    signature       TEXT NOT NULL UNIQUE,
    status          TEXT NOT NULL DEFAULT 'open',
    duplicate_of    INTEGER NOT NULL DEFAULT 0,
    variant_id      INTEGER NOT NULL DEFAULT 0, -- the leading one
    class           TEXT NOT NULL DEFAULT '',
    severity        TEXT NOT NULL DEFAULT 'low',
    function        TEXT NOT NULL DEFAULT '',
    file            TEXT NOT NULL DEFAULT '',
    line            INTEGER NOT NULL DEFAULT 0,
    harness         TEXT NOT NULL DEFAULT '',
    verdict         TEXT NOT NULL DEFAULT 'needs_investigation',
    by_rules        TEXT NOT NULL DEFAULT '{}', -- JSON: what the built-in rules conclude
    judgement       TEXT NOT NULL DEFAULT '{}', -- JSON: the same, or a model's analysis
    judged_key      TEXT NOT NULL DEFAULT '', -- of the request that a planner last answered
    regression      TEXT NOT NULL DEFAULT '{}', -- JSON
    found_in        INTEGER NOT NULL, -- a campaign
    opened_in       INTEGER NOT NULL, -- the campaign that found it or last reopened it
    checked_against TEXT NOT NULL, -- the build key of the last conclusive replay
    snapshot        TEXT NOT NULL, -- JSON: the source on which it last failed, or first passed
    note            TEXT NOT NULL DEFAULT '', -- what the last recheck has to add
    created_at      DATETIME NOT NULL
);

-- The ways to a finding: other callers, calls or harnesses.
CREATE TABLE variants (
    id          INTEGER PRIMARY KEY,
    finding_id  INTEGER NOT NULL REFERENCES findings (id),
    revision_id INTEGER NOT NULL REFERENCES revisions (id),
    input       BLOB NOT NULL,
    trials      TEXT NOT NULL, -- JSON
    hits        INTEGER NOT NULL DEFAULT 0, -- suspects that went this way
    build_key   TEXT NOT NULL, -- of the library on which it last failed, as do the next three
    log         TEXT NOT NULL,
    crash       TEXT NOT NULL, -- JSON
    excerpts    TEXT NOT NULL  -- JSON
);
CREATE INDEX variants_by_finding ON variants (finding_id);

CREATE TABLE patches (
    id         INTEGER PRIMARY KEY,
    finding_id INTEGER NOT NULL REFERENCES findings (id),
    author     TEXT NOT NULL,
    diff       TEXT NOT NULL,
    passed     BOOLEAN NOT NULL,
    checks     TEXT NOT NULL, -- JSON
    also_mends TEXT NOT NULL, -- JSON: other findings that it stops
    created_at DATETIME NOT NULL,
    UNIQUE (finding_id, diff)
);
