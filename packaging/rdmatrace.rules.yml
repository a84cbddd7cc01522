# SPDX-License-Identifier: GPL-2.0
# Alerts for Prometheus, on the metrics of `rdmatrace watch`. Name this file under rule_files.
groups:
  - name: rdmatrace
    rules:
      # A series begins with its first failure, and increase() does not see that one. So take the
      # whole value if the counting has just begun, or if the host was scraped without the series.
      - record: rdmatrace:failures:recent5m
        expr: |
          rdmatrace_failures_total and on (job, instance) time() - rdmatrace_start_time_seconds < 300
          or (rdmatrace_failures_total unless rdmatrace_failures_total offset 5m)
             and on (job, instance) up offset 5m == 1
          or increase(rdmatrace_failures_total[5m]) > 0

      - alert: RdmaPortOrDeviceLost
        expr: |
          sum without (role) (rdmatrace:failures:recent5m{cause=~"port-down|adapter-fault|device-removed"})
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.dev }} on {{ $labels.instance }} broke its connections: {{ $labels.cause }}"
          description: "The fault is on this host or its link. Run there: rdmatrace incidents"

      # Connections survive the causes of the second line. Those of the third have alerts below.
      - alert: RdmaFailures
        expr: |
          sum without (role) (rdmatrace:failures:recent5m{
            cause!~"port-down|adapter-fault|device-removed",
            cause!~"retransmitted|slow-resolution|close-unanswered",
            cause!~"owner-stopped|packet-loss|receiver-slow|congestion"})
        labels:
          severity: warning
        annotations:
          summary: "RDMA failures on {{ $labels.instance }}: {{ $labels.cause }}"
          description: "The fault may be a peer's. Run there: rdmatrace conns --errors"

      - alert: RdmaConnectionsStruggle
        expr: |
          sum without (role) (rdmatrace:failures:recent5m{
            cause=~"retransmitted|slow-resolution|close-unanswered"})
        for: 15m
        labels:
          severity: info
        annotations:
          summary: "RDMA connections on {{ $labels.instance }} keep needing retries: {{ $labels.cause }}"
          description: "Messages are lost or late. Run there: rdmatrace conns --errors"

      - alert: RdmaJobStalled
        expr: rdmatrace_jobs{state="stalled"} > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "An RDMA job hangs on {{ $labels.instance }}"
          description: "Run there: rdmatrace jobs"

      - alert: RdmaJobSlow
        expr: rdmatrace_jobs{state="slow"} > 0
        for: 15m
        labels:
          severity: info
        annotations:
          summary: "The network or a receiver holds an RDMA job back on {{ $labels.instance }}"
          description: "Run there: rdmatrace jobs"

      - alert: RdmaNodeUnfit
        expr: rdmatrace_check_findings{severity="fail"} > 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} is not fit for RDMA jobs: {{ $labels.check }} {{ $labels.dev }}"
          description: "Drain it, and run there: rdmatrace check"

      - alert: RdmaNodeSuspect
        expr: rdmatrace_check_findings{severity="warn"} > 0
        for: 30m
        labels:
          severity: info
        annotations:
          summary: "RDMA jobs may suffer on {{ $labels.instance }}: {{ $labels.check }} {{ $labels.dev }}"
          description: "Run there: rdmatrace check"

      # The rest tell when silence does not mean health.
      - alert: RdmatraceStopped
        expr: |
          (max_over_time(rdmatrace_start_time_seconds[1d]) unless rdmatrace_start_time_seconds)
          and on (job, instance) up == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "rdmatrace no longer watches {{ $labels.instance }}"
          description: "Run there: systemctl status rdmatrace"

      - alert: RdmatraceProbesMissing
        expr: rdmatrace_probes_missing > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "rdmatrace cannot see some failures on {{ $labels.instance }}"
          description: "Run there: rdmatrace status"

      - alert: RdmatraceLosesEvents
        expr: increase(rdmatrace_events_lost_total[5m]) > 0
        for: 15m
        labels:
          severity: info
        annotations:
          summary: "rdmatrace keeps losing events on {{ $labels.instance }}"
          description: "Run there: rdmatrace status"

      - alert: RdmatraceCannotSave
        expr: increase(rdmatrace_save_errors_total[15m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "rdmatrace cannot save its captures on {{ $labels.instance }}"
          description: "Run there: df /var/log/rdmatrace; journalctl -t rdmatrace"
