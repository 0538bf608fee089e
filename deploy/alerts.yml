# Prometheus's alerting rules for scoiid --metrics. List this file under rule_files.
groups:
  - name: scoii
    rules:
      - alert: ScoiiStoreDown
        expr: scoii_store_up == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: The store does not answer. Check the disk, or HBase and its gateways.

      - alert: ScoiiDataLoss
        expr: sum without (service, method) (increase(scoii_calls_total{code="DATA_LOSS"}[10m])) > 0
        labels: { severity: critical }
        annotations:
          summary: A call met damaged data. Run "scoii check" on each site.

      - alert: ScoiiFoldsLate
        expr: scoii_fold_lag_seconds > 7200
        labels: { severity: warning }
        annotations:
          summary: Fixes have waited two hours for a fold that is due hourly. See the server's log.

      - alert: ScoiiFixesOutsidePlan
        expr: rate(scoii_fixes_outside_total[1h]) / rate(scoii_fixes_accepted_total[1h]) > 0.5
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Most fixes lie in no cell. A feed and its plan disagree on floors or coordinates.
