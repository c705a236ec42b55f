# Prometheus rules. SpillwayDown expects the scrape job to be named spillway.
groups:
  - name: spillway
    rules:
      - alert: SpillwayDown
        expr: >-
          up{job="spillway"} == 0
        for: 30s
        labels: { severity: critical }
        annotations:
          summary: An instance does not answer scrapes.
      - alert: SpillwayQuarantine
        expr: >-
          max(spillway_quarantine_active) == 1
        labels: { severity: critical }
        annotations:
          summary: The database may have lost commits, and nothing is sold. Run `spillway quarantine show`.
      - alert: SpillwayLedgerAway
        expr: >-
          spillway_breaker_open{dependency="ledger"} == 1
        labels: { severity: critical }
        annotations:
          summary: The database is failing. New purchases are answered busy.
      - alert: SpillwayRedisAway
        expr: >-
          spillway_breaker_open{dependency="redis"} == 1
        labels: { severity: warning }
        annotations:
          summary: Redis is failing. Sales go on through the database, more slowly.
      - alert: SpillwayRoleMissing
        expr: >-
          max by (role) (spillway_role_missing{role!~"push|catalog"}) == 1
        for: 30s
        labels: { severity: critical }
        annotations:
          summary: No process has the role {{ $labels.role }}. Start one, or check SPILLWAY_ROLES.
      - alert: SpillwayBacklogOld
        expr: >-
          max(spillway_queue_backlog_age_seconds) > 10
        for: 15s
        labels: { severity: critical }
        annotations:
          summary: Winners are waiting for their orders. Check the workers and the database.
      - alert: SpillwayRequestsPending
        expr: >-
          max(spillway_long_pending_requests) > 0
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: Requests have been PROCESSING for over ten seconds.
      - alert: SpillwayBeaconAway
        expr: >-
          max(spillway_beacon_wait_seconds) > 60
        labels: { severity: warning }
        annotations:
          summary: A draw is waiting for its beacon. Check SPILLWAY_BEACON_URL, or paste the round's signature.
      - alert: SpillwayShedding
        expr: >-
          sum(rate(spillway_http_request_duration_seconds_count{outcome="busy"}[1m])) / sum(rate(spillway_http_request_duration_seconds_count[1m])) > 0.05
        for: 30s
        labels: { severity: warning }
        annotations:
          summary: Over 5% of requests are answered busy. Add gateways.
      - alert: SpillwayErrors
        expr: >-
          sum(spillway_http_request_duration_seconds_count{outcome="internal_error"}) > (sum(spillway_http_request_duration_seconds_count{outcome="internal_error"} offset 5m) or vector(0))
        labels: { severity: warning }
        annotations:
          summary: Requests have failed with 500. The log has the cause.
      - alert: SpillwayDeadLetters
        expr: >-
          sum(increase(spillway_repairs_total{kind="dead_letter"}[10m])) > 0
        labels: { severity: critical }
        annotations:
          summary: A request could not be committed. See GET /admin/dead-letters.
      - alert: SpillwayRepairs
        expr: >-
          sum by (kind) (increase(spillway_repairs_total{kind!="dead_letter"}[10m])) > 0
        labels: { severity: warning }
        annotations:
          summary: A message was lost or a gate was wrong. It has been mended; find out why.
      - alert: SpillwayMoneyToReturn
        expr: >-
          sum by (type) (increase(spillway_events_total{type=~"order.refund_due|order.payment_rejected"}[10m])) > 0
        labels: { severity: warning }
        annotations:
          summary: A payment came that could not be applied, and should be returned.
      - alert: SpillwaySlowSql
        expr: >-
          sum(rate(spillway_sql_slow_total{kind="write"}[2m])) > 0.2
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: Transactions often take over half a second.
      - alert: SpillwayWebhooksFailing
        expr: >-
          sum(rate(spillway_webhook_attempts_total{outcome="failed"}[5m])) / sum(rate(spillway_webhook_attempts_total[5m])) > 0.5
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Most webhook deliveries fail. They are kept, and tried again.
