-- +goose Up
-- JSON: the recipes that failed before the one that gave the library.
ALTER TABLE analyses ADD COLUMN refused TEXT NOT NULL DEFAULT 'null';
-- JSON: what a project's own harness expects of the fuzzer.
ALTER TABLE revisions ADD COLUMN terms TEXT NOT NULL DEFAULT '{}';
-- The built-in rules used to give functions up on a guess. Experiments draw those lessons anew.
DELETE FROM corrections WHERE author = 'builtin' AND json_extract(correction, '$.never') GLOB 'F[0-9]*: *';
-- A correction becomes a claim, whose source decides what it may override.
UPDATE corrections SET correction = json_set(correction, '$.basis', IIF(author = 'builtin', 'measured', 'model'));
-- A rejected harness that should have been fuzzed makes a run incomplete.
ALTER TABLE harnesses ADD COLUMN lapsed BOOLEAN NOT NULL DEFAULT FALSE;
