# For promtool test rules. In each case some series must stay quiet.
rule_files: [alerts.yml]

tests:
  - interval: 1m
    input_series:
      - {series: 'minos_node_restore_failed_gpus{instance="a"}', values: 1x20}
      - {series: 'minos_node_left_behind_gpus{instance="a"}', values: 1x20}
      - {series: 'minos_node_restore_failed_gpus{instance="b"}', values: 0x20}
      - {series: 'minos_node_left_behind_gpus{instance="b"}', values: 2x20}
      - {series: 'minos_node_left_behind_gpus{instance="c"}', values: 1x5 0x15}
    alert_rule_test:
      - {eval_time: 1m, alertname: MinosRestoreFailed, exp_alerts: []}
      - eval_time: 3m
        alertname: MinosRestoreFailed
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: "A GPU on a is stuck under a cap. See minos status there."}
      - eval_time: 16m
        alertname: MinosCapLeftBehind
        exp_alerts:
          - exp_labels: {severity: warning, instance: b}
            exp_annotations: {summary: "A cap on b has outlived its sampler. See minos status there."}

  - interval: 1m
    input_series:
      - {series: 'minos_outbox_age_seconds{instance="a"}', values: 0+60x60}
      - {series: 'minos_outbox_age_seconds{instance="c"}', values: 30x60}
      - {series: 'minos_outbox_records{instance="b"}', values: 60x60}
      - {series: 'minos_outbox_limit_records{instance="b"}', values: 100x60}
      - {series: 'minos_outbox_records{instance="c"}', values: 5x60}
      - {series: 'minos_outbox_limit_records{instance="c"}', values: 100x60}
      - {series: 'minos_inbox_age_seconds{instance="a"}', values: 0+60x60}
    alert_rule_test:
      - {eval_time: 5m, alertname: MinosOutboxBacklog, exp_alerts: []}
      - eval_time: 45m
        alertname: MinosOutboxBacklog
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "Records are not leaving a. See minos doctor there."}
          - exp_labels: {severity: warning, instance: b}
            exp_annotations: {summary: "Records are not leaving b. See minos doctor there."}
      - {eval_time: 35m, alertname: MinosInboxBacklog, exp_alerts: []}
      - eval_time: 45m
        alertname: MinosInboxBacklog
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "Records are not entering the store. See minos-ingest on a."}

  - interval: 1m
    input_series:
      - {series: 'minos_rejected_files{instance="a"}', values: 2x70 4x10}
      - {series: 'minos_node_snapshot_age_seconds{instance="a"}', values: 0+60x80}
      - {series: 'minos_snapshot_limit_seconds{instance="a"}', values: 3600x80}
    alert_rule_test:
      - {eval_time: 65m, alertname: MinosRecordsRejected, exp_alerts: []}
      - eval_time: 75m
        alertname: MinosRecordsRejected
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "Records were set aside. See rejected/*.why from a."}
      - {eval_time: 35m, alertname: MinosSnapshotStale, exp_alerts: []}
      - eval_time: 45m
        alertname: MinosSnapshotStale
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "a will soon refuse its snapshot. See minos doctor there."}

  - interval: 1m
    input_series:
      - {series: 'minos_recent_missed_jobs{instance="a",policy="perfcentric",basis="measured"}', values: 10x40}
      - {series: 'minos_recent_checked_jobs{instance="a",policy="perfcentric",basis="measured"}', values: 50x40}
      - {series: 'minos_recent_missed_jobs{instance="a",policy="perfcentric",basis="simulated"}', values: 50x40}
      - {series: 'minos_recent_checked_jobs{instance="a",policy="perfcentric",basis="simulated"}', values: 50x40}
      - {series: 'minos_recent_missed_jobs{instance="a",policy="powercentric",basis="measured"}', values: 2x40}
      - {series: 'minos_recent_checked_jobs{instance="a",policy="powercentric",basis="measured"}', values: 3x40}
      - {series: 'minos_recent_missed_jobs{instance="a",policy="energy",basis="measured"}', values: 5x40}
      - {series: 'minos_recent_checked_jobs{instance="a",policy="energy",basis="measured"}', values: 100x40}
    alert_rule_test:
      - eval_time: 35m
        alertname: MinosBoundsMissed
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, policy: perfcentric, basis: measured}
            exp_annotations: {summary: "20% of perfcentric jobs missed their bound. See minos jobs --missed."}

  - interval: 1m
    input_series:
      - {series: 'minos_collected{instance="a",part="store"}', values: 0x30}
      - {series: 'minos_collected{instance="a",part="node"}', values: 1x30}
      - {series: 'minos_collected_timestamp_seconds{instance="a"}', values: 0+60x30}
      - {series: 'minos_collected_timestamp_seconds{instance="b"}', values: 0x30}
    alert_rule_test:
      - eval_time: 25m
        alertname: MinosMetricsFailing
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, part: store}
            exp_annotations: {summary: "The metrics of a are partial or old. Run minos metrics there."}
          - exp_labels: {severity: warning, instance: b}
            exp_annotations: {summary: "The metrics of b are partial or old. Run minos metrics there."}
