-- name: JoinFleet :one
INSERT INTO fleet (id, owner) VALUES (1, ?) ON CONFLICT (id) DO UPDATE SET census = 'null' RETURNING owner;

-- name: SetCensus :exec
UPDATE fleet SET census = ?;

-- name: Census :one
SELECT census FROM fleet;

-- name: LeaveFleet :exec
DELETE FROM fleet;
