-- +goose Up
-- One row each time that a model is asked to take a planner's step.
CREATE TABLE transcripts (
    id                 INTEGER PRIMARY KEY,
    campaign_id        INTEGER NOT NULL REFERENCES campaigns (id),
    step               TEXT NOT NULL, -- a key that stays the same when the campaign resumes
    taskflow           TEXT NOT NULL,
    subject            TEXT NOT NULL, -- a harness's name or a finding's ID; empty for the project
    model              TEXT NOT NULL,
    outcome            TEXT NOT NULL DEFAULT 'asking',
    detail             TEXT NOT NULL DEFAULT '', -- why the built-in planner took the step
    input_tokens       INTEGER NOT NULL DEFAULT 0, -- neither read from nor written to the cache
    cache_read_tokens  INTEGER NOT NULL DEFAULT 0,
    cache_write_tokens INTEGER NOT NULL DEFAULT 0,
    output_tokens      INTEGER NOT NULL DEFAULT 0,
    cost_usd           REAL NOT NULL DEFAULT 0,
    proposal           TEXT NOT NULL DEFAULT '', -- JSON: what was handed in, so that resuming does not pay again
    started_at         DATETIME NOT NULL,
    ended_at           DATETIME
);
CREATE INDEX transcripts_by_step ON transcripts (campaign_id, step);

CREATE TABLE messages (
    id            INTEGER PRIMARY KEY,
    transcript_id INTEGER NOT NULL REFERENCES transcripts (id),
    speaker       TEXT NOT NULL,
    tool          TEXT NOT NULL, -- of a call or its result
    text          TEXT NOT NULL  -- for a call, its arguments as the model sent them
);
CREATE INDEX messages_by_transcript ON messages (transcript_id);
