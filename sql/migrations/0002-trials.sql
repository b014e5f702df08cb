-- The latest runs of a workload, as struct trial in policy/history.h has them.
-- Like points, they outlive the runs, and they are all that the prolog needs.
CREATE TABLE trial (
    workload_id INTEGER NOT NULL REFERENCES workload ON DELETE CASCADE,
    serial INTEGER NOT NULL,
    setup INTEGER NOT NULL,
    outcome INTEGER NOT NULL CHECK (outcome BETWEEN 0 AND 3),
    start_mhz INTEGER NOT NULL,
    clock_mhz INTEGER NOT NULL,
    steered INTEGER NOT NULL,
    mean_mhz REAL,
    runtime_s REAL,
    time_limit_s REAL,
    memory_pct REAL,
    progress_rate REAL,
    bound_pct REAL,
    estimate_pct REAL,
    PRIMARY KEY (workload_id, serial)
) WITHOUT ROWID;
