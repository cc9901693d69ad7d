-- +goose Up
-- JSON: the recipes that failed before the one that gave the library.
ALTER TABLE analyses ADD COLUMN refused TEXT NOT NULL DEFAULT 'null';
-- JSON: what a project's own harness expects of the fuzzer.
ALTER TABLE revisions ADD COLUMN terms TEXT NOT NULL DEFAULT '{}';
-- A correction becomes a claim, whose source decides what it may override.
UPDATE corrections SET correction = json_set(correction, '$.basis', IIF(author = 'builtin', 'measured', 'model'));
