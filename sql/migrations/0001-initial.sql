-- Tables are private and may change in any release; views.sql is the contract.
-- Times named *_at are seconds since 1970. Ratios are of power to the TDP.

-- What recurs. Imported workloads have uid -1 and the identity "import:NAME".
CREATE TABLE workload (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    identity TEXT NOT NULL,
    uid INTEGER NOT NULL,
    gpu_model TEXT NOT NULL,
    simulated INTEGER NOT NULL,
    node_count INTEGER NOT NULL,
    gpus_per_node INTEGER NOT NULL,
    user TEXT,
    label TEXT,       -- the owner's words: for the owner and admins only
    public_name TEXT, -- an admin's words: for anyone
    app TEXT,
    trusted INTEGER NOT NULL,
    is_reference INTEGER NOT NULL DEFAULT 0,
    tdp_w REAL NOT NULL,
    min_mhz INTEGER NOT NULL,
    top_mhz INTEGER NOT NULL,
    driver TEXT,
    util_source TEXT NOT NULL DEFAULT 'activity',
    sm_pct REAL,
    dram_pct REAL,
    last_run_at REAL,
    UNIQUE (identity, uid, gpu_model, simulated, node_count, gpus_per_node)
);
CREATE INDEX workload_reference ON workload (gpu_model) WHERE is_reference;

-- A workload at one clock. It is kept apart from runs, and outlives them.
CREATE TABLE point (
    workload_id INTEGER NOT NULL REFERENCES workload ON DELETE CASCADE,
    pinned INTEGER NOT NULL,
    clock_mhz INTEGER NOT NULL,
    gpu_s REAL NOT NULL,
    energy_j REAL, -- over gpu_s
    profile TEXT NOT NULL, -- JSON; the columns after it are derived from it
    sm_pct REAL,
    dram_pct REAL,
    p90 REAL, -- 0 where power was sampled and never spiked
    p95 REAL,
    p99 REAL,
    peak REAL,
    PRIMARY KEY (workload_id, pinned, clock_mhz)
);

-- The latest run times of a workload at one clock.
CREATE TABLE timing (
    id INTEGER PRIMARY KEY,
    workload_id INTEGER NOT NULL REFERENCES workload ON DELETE CASCADE,
    pinned INTEGER NOT NULL,
    clock_mhz INTEGER NOT NULL,
    runtime_s REAL NOT NULL
);
CREATE INDEX timing_point ON timing (workload_id, pinned, clock_mhz);

-- What has been chosen offline for a GPU model.
CREATE TABLE gpu_model (
    name TEXT PRIMARY KEY,
    bin_width REAL NOT NULL
);

-- One start of one job, merged from its nodes' records.
CREATE TABLE run (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    cluster TEXT NOT NULL,
    job_id INTEGER NOT NULL,
    restart INTEGER NOT NULL,
    array_id INTEGER,
    array_task INTEGER,
    uid INTEGER NOT NULL,
    user TEXT,
    account TEXT,
    "partition" TEXT,
    name TEXT,
    workload_id INTEGER REFERENCES workload ON DELETE SET NULL,
    gpu_model TEXT NOT NULL,
    simulated INTEGER NOT NULL,
    tdp_w REAL NOT NULL,
    power_limit_w REAL,
    top_mhz INTEGER NOT NULL,
    node_count INTEGER NOT NULL,
    time_limit_s INTEGER,

    policy TEXT NOT NULL,
    method TEXT NOT NULL,
    advisory INTEGER NOT NULL,
    opted_in INTEGER NOT NULL,
    slowdown_bound_pct REAL NOT NULL,
    power_percentile TEXT NOT NULL,
    power_bound REAL NOT NULL,
    chosen_mhz INTEGER NOT NULL,
    cap_mhz INTEGER,
    cap_method TEXT,
    neighbor TEXT,
    distance REAL,
    predicted_slowdown_pct REAL,
    predicted_power_ratio REAL,
    predicted_saving_pct REAL,
    predicted_node_saving_pct REAL,
    verified INTEGER NOT NULL DEFAULT 0,
    neighbors TEXT,
    reason TEXT,

    started_at REAL NOT NULL,
    nodes_seen INTEGER NOT NULL DEFAULT 0,
    gpu_count INTEGER NOT NULL DEFAULT 0,
    idle_gpus INTEGER NOT NULL DEFAULT 0,
    energy_j REAL NOT NULL DEFAULT 0,
    host_energy_j REAL,
    host_source TEXT,
    changed INTEGER NOT NULL DEFAULT 0,
    guard_slowdown_pct REAL,
    runtime_s REAL,
    ending TEXT NOT NULL DEFAULT 'unknown',
    suspended INTEGER NOT NULL DEFAULT 0,
    learnable INTEGER NOT NULL DEFAULT 0,
    disturbance TEXT,
    timed INTEGER NOT NULL DEFAULT 0, -- its run time entered the curve
    -- The workload's top-clock figures as this run ended.
    baseline_runtime_s REAL,
    baseline_energy_j REAL
);
CREATE INDEX run_job ON run (job_id);
CREATE INDEX run_workload ON run (workload_id);
CREATE INDEX run_start ON run (started_at);

CREATE TABLE run_node (
    run_id INTEGER NOT NULL REFERENCES run ON DELETE CASCADE,
    node TEXT NOT NULL,
    record_id TEXT NOT NULL UNIQUE,
    gpus TEXT NOT NULL, -- JSON
    PRIMARY KEY (run_id, node)
) WITHOUT ROWID;

CREATE TABLE segment (
    run_id INTEGER NOT NULL REFERENCES run ON DELETE CASCADE,
    clock_mhz INTEGER NOT NULL,
    duration_s REAL NOT NULL, -- the longest of the nodes'
    gpu_s REAL NOT NULL,
    energy_j REAL NOT NULL,
    progress REAL NOT NULL, -- by the job's own counter, or 0
    profile TEXT NOT NULL, -- as in point
    sm_pct REAL,
    dram_pct REAL,
    p90 REAL,
    p95 REAL,
    p99 REAL,
    peak REAL,
    PRIMARY KEY (run_id, clock_mhz)
);

CREATE TABLE move (
    run_id INTEGER NOT NULL REFERENCES run ON DELETE CASCADE,
    at_s REAL NOT NULL,
    from_mhz INTEGER NOT NULL,
    to_mhz INTEGER NOT NULL,
    reason TEXT NOT NULL
);
CREATE INDEX move_run ON move (run_id);

-- Power over time, for one GPU on average, on the run's first node.
CREATE TABLE timeline (
    run_id INTEGER NOT NULL REFERENCES run ON DELETE CASCADE,
    at_s REAL NOT NULL,
    duration_s REAL NOT NULL,
    mean_w REAL NOT NULL,
    peak_w REAL NOT NULL,
    PRIMARY KEY (run_id, at_s)
) WITHOUT ROWID;
