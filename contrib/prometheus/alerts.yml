groups:
  - name: minos
    rules:
      - alert: MinosRestoreFailed
        expr: minos_node_restore_failed_gpus > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "A GPU on {{ $labels.instance }} is stuck under a cap. See minos status there."

      - alert: MinosCapLeftBehind
        expr: minos_node_left_behind_gpus > 0 unless minos_node_restore_failed_gpus > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "A cap on {{ $labels.instance }} has outlived its sampler. See minos status there."

      - alert: MinosOutboxBacklog
        expr: minos_outbox_age_seconds > 1800 or minos_outbox_records > minos_outbox_limit_records / 2
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Records are not leaving {{ $labels.instance }}. See minos doctor there."

      - alert: MinosInboxBacklog
        expr: minos_inbox_age_seconds > 1800
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Records are not entering the store. See minos-ingest on {{ $labels.instance }}."

      - alert: MinosRecordsRejected
        expr: minos_rejected_files > minos_rejected_files offset 1h
        labels: {severity: warning}
        annotations:
          summary: "Records were set aside. See rejected/*.why from {{ $labels.instance }}."

      - alert: MinosSnapshotStale
        expr: minos_node_snapshot_age_seconds > minos_snapshot_limit_seconds / 2
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} will soon refuse its snapshot. See minos doctor there."

      # A few jobs say little, and simulated ones nothing.
      - alert: MinosBoundsMissed
        expr: >
          minos_recent_missed_jobs{basis="measured"} / minos_recent_checked_jobs > 0.1
          and minos_recent_checked_jobs >= 20
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of {{ $labels.policy }} jobs missed their bound. See minos jobs --missed."

      - alert: MinosMetricsFailing
        expr: minos_collected == 0 or time() - minos_collected_timestamp_seconds > 600
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The metrics of {{ $labels.instance }} are partial or old. Run minos metrics there."
