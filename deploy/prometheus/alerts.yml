# Every process exports every metric, so a rule sums over instances or takes the worst.
groups:
  - name: rankwire-services
    rules:
      # A container that has stopped leaves DNS, so its `up` is absent, not 0.
      - alert: RankwireServiceMissing
        expr: |
          (
            label_replace(vector(1), "service", "processor", "", "")
            or label_replace(vector(1), "service", "worker", "", "")
            or label_replace(vector(1), "service", "gateway", "", "")
          )
          unless on (service) up{job="rankwire"} == 1
          unless on () up{job="rankwire", service="all"} == 1
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: No {{ $labels.service }} is running.
          runbook: docs/runbook.md#rankwireservicemissing

      - alert: RankwireInstanceDown
        expr: up{job="rankwire"} == 0
        for: 3m
        labels: { severity: warning }
        annotations:
          summary: The {{ $labels.service }} at {{ $labels.instance }} does not answer.
          runbook: docs/runbook.md#rankwireinstancedown

      - alert: RankwireRestarting
        expr: changes(process_start_time_seconds{job="rankwire"}[15m]) >= 3
        labels: { severity: warning }
        annotations:
          summary: The {{ $labels.service }} at {{ $labels.instance }} keeps restarting.
          runbook: docs/runbook.md#rankwirerestarting

      - alert: RankwireNotReady
        expr: |
          sum(rate(rankwire_outages_total[2m])) > 0
          or sum(rate(rankwire_http_requests_total{route="/readyz", status="503"}[2m])) > 0
        for: 3m
        labels: { severity: critical }
        annotations:
          summary: A service cannot use Kafka or Redis, or is not ready.
          runbook: docs/runbook.md#rankwirenotready

      - alert: RankwireHttpErrors
        expr: |
          sum(rate(rankwire_http_requests_total{route=~"/v1/.+", status=~"5.."}[5m]))
          / sum(rate(rankwire_http_requests_total{route=~"/v1/.+"}[5m])) > 0.05
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: The gateway fails {{ $value | humanizePercentage }} of its requests.
          runbook: docs/runbook.md#rankwirehttperrors

  - name: rankwire-pipeline
    rules:
      # The usual count is a median, because a partition can count twice while it moves.
      - alert: RankwirePartitionsMissing
        expr: |
          sum(rankwire_partitions) < quantile_over_time(0.5, sum(rankwire_partitions)[1d:1m])
          or sum(rankwire_partitions) == 0
        for: 3m
        labels: { severity: critical }
        annotations:
          summary: Only {{ $value }} partitions are loaded. Events on the others wait.
          runbook: docs/runbook.md#rankwirepartitionsmissing

      - alert: RankwireLagging
        expr: max(rankwire_lag_seconds) > 30
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: The ratings are {{ $value | humanizeDuration }} behind the log.
          runbook: docs/runbook.md#rankwirelagging

      - alert: RankwireRankingsUnpublished
        expr: max(rankwire_unpublished_age_seconds) > 60
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: A change has waited {{ $value | humanizeDuration }} for its ranking.
          runbook: docs/runbook.md#rankwirerankingsunpublished

      # One failure at a rebalance is ordinary, and has left the window before `for` is up.
      - alert: RankwireCommitsFailing
        expr: sum by (cause) (rate(rankwire_commit_failures_total[2m])) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Commits keep failing ({{ $labels.cause }}).
          runbook: docs/runbook.md#rankwirecommitsfailing

      - alert: RankwireReplaying
        expr: sum(rankwire_partitions_replaying) > 0
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: Redis lost data, and {{ $value }} partitions are being replayed.
          runbook: docs/runbook.md#rankwirereplaying

      - alert: RankwireDeadLetters
        expr: |
          sum(rate(rankwire_events_total{outcome="rejected"}[15m]))
          / sum(rate(rankwire_events_total{outcome!="forwarded"}[15m])) > 0.01
        labels: { severity: warning }
        annotations:
          summary: "{{ $value | humanizePercentage }} of the events are rejected."
          runbook: docs/runbook.md#rankwiredeadletters

  - name: rankwire-models
    rules:
      - alert: RankwireLeagueBroken
        expr: sum(rankwire_leagues_broken) > 0
        labels: { severity: critical }
        annotations:
          summary: "{{ $value }} of the leagues cannot be rated."
          runbook: docs/runbook.md#rankwireleaguebroken

      - alert: RankwireSolveFailing
        expr: sum(increase(rankwire_solve_failures_total[15m])) > 0
        labels: { severity: warning }
        annotations:
          summary: A worker could not compute a ranking.
          runbook: docs/runbook.md#rankwiresolvefailing

      # A coin toss scores 0.693.
      - alert: RankwireForecastsPoor
        expr: |
          sum(rate(rankwire_forecast_log_loss_sum[30m]))
          / sum(rate(rankwire_forecast_log_loss_count[30m])) > 0.75
        for: 30m
        labels: { severity: info }
        annotations:
          summary: Elo forecasts worse than a coin toss, with a log loss of {{ $value | printf "%.2f" }}.
          runbook: docs/runbook.md#rankwireforecastspoor
