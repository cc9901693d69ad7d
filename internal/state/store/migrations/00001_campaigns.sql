-- +goose Up
CREATE TABLE project (
    id       INTEGER PRIMARY KEY CHECK (id = 1),
    name     TEXT NOT NULL,
    origin   TEXT NOT NULL, -- JSON
    settings TEXT NOT NULL, -- JSON: the choices of the last run that later commands need too
    snapshot TEXT NOT NULL  -- JSON: what the source folder holds
);

-- What building and indexing the snapshot gave. It can always be derived again.
CREATE TABLE analyses (
    id        INTEGER PRIMARY KEY CHECK (id = 1),
    build_key TEXT NOT NULL,
    library   TEXT NOT NULL, -- JSON
    api       TEXT NOT NULL, -- JSON
    model     TEXT NOT NULL  -- JSON
);

CREATE TABLE corrections (
    id         INTEGER PRIMARY KEY,
    correction TEXT NOT NULL UNIQUE, -- JSON
    author     TEXT NOT NULL
);

CREATE TABLE campaigns (
    id         INTEGER PRIMARY KEY,
    state      TEXT NOT NULL,
    stage      TEXT NOT NULL,
    planner    TEXT NOT NULL,
    snapshot   TEXT NOT NULL, -- JSON
    limits     TEXT NOT NULL, -- JSON
    coverage   TEXT NOT NULL DEFAULT '{}', -- JSON
    summary    TEXT NOT NULL DEFAULT '',
    failure    TEXT NOT NULL DEFAULT '',
    started_at DATETIME NOT NULL,
    ended_at   DATETIME
);

-- Planner steps that are done, so that resuming repeats none.
CREATE TABLE steps (
    name        TEXT PRIMARY KEY,
    campaign_id INTEGER NOT NULL REFERENCES campaigns (id)
);

CREATE TABLE harnesses (
    id          INTEGER PRIMARY KEY,
    name        TEXT NOT NULL UNIQUE,
    origin      TEXT NOT NULL,
    state       TEXT NOT NULL,
    reason      TEXT NOT NULL DEFAULT '', -- why it is rejected or retired
    target      TEXT NOT NULL, -- JSON
    revision_id INTEGER NOT NULL DEFAULT 0, -- the one in use; 0 for none
    build_key   TEXT NOT NULL DEFAULT '', -- of the library that it was last checked against
    format      TEXT NOT NULL DEFAULT '',
    corpus_size INTEGER NOT NULL DEFAULT 0,
    coverage    TEXT NOT NULL DEFAULT '{}' -- JSON
);

CREATE TABLE revisions (
    id         INTEGER PRIMARY KEY,
    harness_id INTEGER NOT NULL REFERENCES harnesses (id),
    number     INTEGER NOT NULL,
    author     TEXT NOT NULL,
    source     TEXT NOT NULL,
    language   TEXT NOT NULL,
    flags      TEXT NOT NULL, -- JSON
    layout     TEXT NOT NULL, -- JSON
    file       TEXT NOT NULL, -- where an adopted harness lies in the project
    rejection  TEXT NOT NULL DEFAULT '',
    created_at DATETIME NOT NULL,
    UNIQUE (harness_id, number)
);

CREATE TABLE dictionaries (
    harness_id INTEGER NOT NULL REFERENCES harnesses (id),
    origin     TEXT NOT NULL,
    tokens     BLOB NOT NULL, -- in AFL++'s syntax, best first
    PRIMARY KEY (harness_id, origin)
);

CREATE TABLE rounds (
    id               INTEGER PRIMARY KEY,
    campaign_id      INTEGER NOT NULL REFERENCES campaigns (id),
    harness_id       INTEGER NOT NULL REFERENCES harnesses (id),
    revision_id      INTEGER NOT NULL REFERENCES revisions (id),
    number           INTEGER NOT NULL,
    kind             TEXT NOT NULL,
    state            TEXT NOT NULL,
    planned          REAL NOT NULL, -- seconds
    seconds          REAL NOT NULL DEFAULT 0,
    execs            INTEGER NOT NULL DEFAULT 0,
    new_inputs       INTEGER NOT NULL DEFAULT 0,
    crashes          INTEGER NOT NULL DEFAULT 0,
    hangs            INTEGER NOT NULL DEFAULT 0,
    credits          TEXT NOT NULL DEFAULT '{}', -- JSON: new inputs by the mutation that made them
    corpus_size      INTEGER NOT NULL DEFAULT 0,
    line_gain        REAL NOT NULL DEFAULT 0, -- points of the harness's line coverage
    project_gain     INTEGER NOT NULL DEFAULT 0, -- branches new to the project
    coverage         TEXT NOT NULL DEFAULT '{}', -- JSON: the harness's, afterwards
    project_coverage TEXT NOT NULL DEFAULT '{}', -- JSON
    note             TEXT NOT NULL DEFAULT '',
    started_at       DATETIME NOT NULL,
    UNIQUE (harness_id, number)
);
CREATE INDEX rounds_by_campaign ON rounds (campaign_id);

-- Inputs that crashed, hung or leaked. Triage empties the input and keeps the hash.
CREATE TABLE suspects (
    id          INTEGER PRIMARY KEY,
    revision_id INTEGER NOT NULL REFERENCES revisions (id),
    round_id    INTEGER NOT NULL, -- 0 for a seed
    origin      TEXT NOT NULL,
    hash        TEXT NOT NULL,
    pending     BOOLEAN NOT NULL DEFAULT TRUE,
    input       BLOB NOT NULL,
    UNIQUE (revision_id, hash)
);
CREATE INDEX suspects_pending ON suspects (revision_id) WHERE pending;

-- The project's coverage as last measured.
CREATE TABLE covered_files (
    name   TEXT PRIMARY KEY,
    totals TEXT NOT NULL, -- JSON
    detail TEXT NOT NULL  -- JSON
);

-- The timeline: what was decided, and what came of it.
CREATE TABLE actions (
    id          INTEGER PRIMARY KEY,
    campaign_id INTEGER NOT NULL REFERENCES campaigns (id),
    harness     TEXT NOT NULL, -- empty for the project as a whole
    author      TEXT NOT NULL,
    kind        TEXT NOT NULL,
    reason      TEXT NOT NULL,
    gaps        TEXT NOT NULL, -- JSON: the places that it aims at
    outcome     TEXT NOT NULL, -- empty until the next round has shown it
    gain        INTEGER NOT NULL, -- branches
    created_at  DATETIME NOT NULL
);
