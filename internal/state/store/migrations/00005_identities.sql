-- +goose Up
-- JSON: the parts that the signature is printed from.
ALTER TABLE findings ADD COLUMN identity TEXT NOT NULL DEFAULT '{}';
UPDATE findings SET identity = IIF(instr(signature, ' (harness ') = 0, json_object('fault', signature), json_object(
    'fault', substr(signature, 1, instr(signature, ' (harness ') - 1),
    'harness', rtrim(substr(signature, instr(signature, ' (harness ') + length(' (harness ')), ')')));

-- What shows that a duplicate has the cause of its original.
ALTER TABLE findings ADD COLUMN kinship TEXT NOT NULL DEFAULT '';
UPDATE findings SET kinship = IIF(class = 'memory-leak', 'keeper', 'dead_block') WHERE status = 'duplicate';

-- It fails only on the build with all of UBSan's checks and no optimization.
ALTER TABLE variants ADD COLUMN checked BOOLEAN NOT NULL DEFAULT FALSE;
-- JSON: the inputs that must run before it.
ALTER TABLE variants ADD COLUMN earlier TEXT NOT NULL DEFAULT '{}';
-- JSON: what experiments have shown, or null.
ALTER TABLE variants ADD COLUMN facts TEXT NOT NULL DEFAULT 'null';
-- JSON: how the library was built on which it last failed.
ALTER TABLE variants ADD COLUMN recipe TEXT NOT NULL DEFAULT '{}';
UPDATE variants SET recipe = COALESCE((SELECT json_extract(library, '$.recipe') FROM analyses WHERE build_key = variants.build_key), '{}');
