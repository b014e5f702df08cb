-- Who holds GPUs that do nothing.
SELECT user, basis, count(*) AS jobs,
    round(sum(idle_gpus * runtime_s) / 3600, 2) AS idle_gpu_hours
FROM jobs
WHERE idle_gpus > 0
GROUP BY user, basis
ORDER BY idle_gpu_hours DESC;
