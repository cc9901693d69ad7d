-- +goose Up
-- A queued round was handed to a queue's workers, and outlives the process that did so.
ALTER TABLE rounds ADD COLUMN queued BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE rounds ADD COLUMN worker TEXT NOT NULL DEFAULT '';

-- There is a row while the project may have something in a queue.
CREATE TABLE fleet (
    id     INTEGER PRIMARY KEY CHECK (id = 1),
    owner  TEXT NOT NULL,             -- the random name under which it lies there
    census TEXT NOT NULL DEFAULT 'null' -- JSON: the workers and the queue, as last seen
);
