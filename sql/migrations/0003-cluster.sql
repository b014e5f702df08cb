-- A run is open while records of it are awaited, and this says when the last
-- one came.
ALTER TABLE run ADD COLUMN heard_at REAL;
CREATE INDEX run_open ON run (heard_at) WHERE heard_at IS NOT NULL;
CREATE INDEX run_uid ON run (uid, started_at);

-- Whether it has started more than once. Its runs cannot say: they get pruned.
ALTER TABLE workload ADD COLUMN recurs INTEGER NOT NULL DEFAULT 0;
UPDATE workload SET recurs =
    (SELECT count(*) > 1 FROM run WHERE workload_id = workload.id);
CREATE INDEX workload_uid ON workload (uid, last_run_at);

-- The time that a node's partial record covers; NULL once its final one is in.
ALTER TABLE run_node ADD COLUMN partial_s REAL;

-- What that record added to the run's segments, and the next one takes back.
CREATE TABLE partial_segment (
    run_id INTEGER NOT NULL REFERENCES run ON DELETE CASCADE,
    node TEXT NOT NULL,
    clock_mhz INTEGER NOT NULL,
    gpu_s REAL NOT NULL,
    energy_j REAL NOT NULL,
    PRIMARY KEY (run_id, node, clock_mhz)
) WITHOUT ROWID;

-- Records that were removed, and must not come back if they are sent again.
CREATE TABLE tombstone (
    record_id TEXT PRIMARY KEY,
    started_at REAL NOT NULL
) WITHOUT ROWID;

-- Tombstones go in turn. No record from this time or before is taken after it.
CREATE TABLE horizon (started_at REAL NOT NULL);
INSERT INTO horizon VALUES (-1);

-- No record of a job that such a user started earlier is taken either.
CREATE TABLE forgotten_user (
    uid INTEGER PRIMARY KEY,
    forgotten_at REAL NOT NULL
);

-- The files that are made from the store. An audience is a uid, -1 for anyone,
-- or -2 for the nodes. Triggers count the changes, whoever makes them.
CREATE TABLE publication (
    audience INTEGER PRIMARY KEY,
    changes INTEGER NOT NULL DEFAULT 1, -- since it was published
    published_at REAL NOT NULL DEFAULT 0
);
INSERT INTO publication (audience)
SELECT -2 UNION SELECT -1 UNION SELECT uid FROM run;

CREATE TRIGGER run_updated AFTER UPDATE ON run BEGIN
    INSERT INTO publication (audience) VALUES (new.uid)
    ON CONFLICT DO UPDATE SET changes = changes + 1;
END;

CREATE TRIGGER run_deleted AFTER DELETE ON run BEGIN
    UPDATE publication SET changes = changes + 1 WHERE audience = old.uid;
END;

CREATE TRIGGER workload_updated AFTER UPDATE ON workload BEGIN
    UPDATE publication SET changes = changes + 1
    WHERE audience IN (-2, new.uid);
END;

CREATE TRIGGER workload_deleted AFTER DELETE ON workload BEGIN
    UPDATE publication SET changes = changes + 1
    WHERE audience IN (-2, old.uid);
END;

-- References are in every file. One that only learns more renews none but its
-- owner's and the nodes', or each of its runs would renew them all.
CREATE TRIGGER reference_updated AFTER UPDATE ON workload
WHEN old.is_reference != new.is_reference
    OR new.is_reference AND (new.uid < 0 OR old.public_name IS NOT new.public_name)
BEGIN
    UPDATE publication SET changes = changes + 1;
END;

CREATE TRIGGER reference_deleted AFTER DELETE ON workload
WHEN old.is_reference BEGIN
    UPDATE publication SET changes = changes + 1;
END;

CREATE TRIGGER gpu_model_added AFTER INSERT ON gpu_model BEGIN
    UPDATE publication SET changes = changes + 1;
END;

CREATE TRIGGER gpu_model_updated AFTER UPDATE ON gpu_model BEGIN
    UPDATE publication SET changes = changes + 1;
END;
