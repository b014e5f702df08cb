-- The ten workloads that have saved the most GPU energy.
SELECT workload, user, basis, count(*) AS jobs,
    round(sum(estimated_saving_j) / 3.6e6, 3) AS estimated_saving_kwh
FROM jobs
WHERE estimated_saving_j IS NOT NULL
GROUP BY workload_id
ORDER BY sum(estimated_saving_j) DESC
LIMIT 10;
