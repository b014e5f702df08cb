-- What the listings filter by. run_end is the jobs view's ended_at, and is used
-- only while the two expressions stay the same.
CREATE INDEX run_array ON run (array_id, array_task) WHERE array_id IS NOT NULL;
CREATE INDEX run_user_name ON run (user, started_at);
CREATE INDEX run_end ON run (started_at + coalesce(runtime_s, 0));
