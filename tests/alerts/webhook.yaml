# Tests of the webhook's alerts. scripts/lint-chart renders the rule file from the chart, and runs them.
rule_files: [../rules.yaml]
evaluation_interval: 1m
tests:
  - name: every replica is down, whatever else is up
    interval: 1m
    input_series:
      - series: 'up{job="demarc", namespace="demarc-system", pod="a"}'
        values: 1x4 0x10
      - series: 'up{job="demarc", namespace="demarc-system", pod="b"}'
        values: 1x9 0x5
      - series: 'up{job="demarc-exporter", namespace="demarc-system", pod="a"}'
        values: 1x15
      - series: 'up{job="demarc", namespace="other", pod="a"}'
        values: 1x15
    alert_rule_test:
      - {alertname: DemarcDown, eval_time: 9m, exp_alerts: []}
      - {alertname: DemarcDown, eval_time: 11m, exp_alerts: []}
      - alertname: DemarcDown
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No replica of demarc answers Prometheus. Guarded writes may be refused, or pass unjudged.

  - name: no replica is a target any more
    interval: 1m
    input_series:
      - series: 'up{job="demarc", namespace="demarc-system", pod="a"}'
        values: 1x4 stale
    alert_rule_test:
      - {alertname: DemarcDown, eval_time: 6m, exp_alerts: []}
      - alertname: DemarcDown
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No replica of demarc answers Prometheus. Guarded writes may be refused, or pass unjudged.

  - name: calls keep failing, closed or open; denials and others' webhooks do not count
    interval: 1m
    input_series:
      - series: 'apiserver_admission_webhook_rejection_count{name="validate.demarc.dev", error_type="calling_webhook_error"}'
        values: 0x5 1+1x9 10x10
      - series: 'apiserver_admission_webhook_fail_open_count{name="mutate.demarc.dev"}'
        values: 0x5 1+1x9 10x10
      - series: 'apiserver_admission_webhook_rejection_count{name="validate.demarc.dev", error_type="no_error"}'
        values: 0+5x25
      - series: 'apiserver_admission_webhook_rejection_count{name="validate.example.com", error_type="calling_webhook_error"}'
        values: 0+5x25
    alert_rule_test:
      - {alertname: DemarcCallsFailing, eval_time: 8m, exp_alerts: []}
      - alertname: DemarcCallsFailing
        eval_time: 9m
        exp_alerts:
          - exp_labels: {severity: critical, name: validate.demarc.dev}
            exp_annotations:
              summary: The API server gets no answer from validate.demarc.dev.
          - exp_labels: {severity: critical, name: mutate.demarc.dev}
            exp_annotations:
              summary: The API server gets no answer from mutate.demarc.dev.
      - {alertname: DemarcCallsFailing, eval_time: 18m, exp_alerts: []}

  - name: one failed call passes
    interval: 1m
    input_series:
      - series: 'apiserver_admission_webhook_rejection_count{name="validate.demarc.dev", error_type="calling_webhook_error"}'
        values: 0x5 1x10
    alert_rule_test:
      - {alertname: DemarcCallsFailing, eval_time: 8m, exp_alerts: []}
      - {alertname: DemarcCallsFailing, eval_time: 9m, exp_alerts: []}
      - {alertname: DemarcCallsFailing, eval_time: 10m, exp_alerts: []}

  - name: the exporter does not make up for a replica
    interval: 1m
    input_series:
      - series: 'up{job="demarc", namespace="demarc-system", pod="a"}'
        values: 1x30
      - series: 'up{job="demarc", namespace="demarc-system", pod="b"}'
        values: 1x30
      - series: 'up{job="demarc", namespace="demarc-system", pod="c"}'
        values: 1x4 0x19 1x5
      - series: 'up{job="demarc-exporter", namespace="demarc-system", pod="a"}'
        values: 1x30
    alert_rule_test:
      - {alertname: DemarcReplicasMissing, eval_time: 19m, exp_alerts: []}
      - alertname: DemarcReplicasMissing
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Only 2 of 3 replicas of demarc are up.
      - {alertname: DemarcReplicasMissing, eval_time: 25m, exp_alerts: []}

  - name: a reload keeps failing
    interval: 1m
    input_series:
      - series: 'demarc_reload_failing{job="demarc", namespace="demarc-system", pod="a", what="policy"}'
        values: 0x4 1x9 0x5
      - series: 'demarc_reload_failing{job="demarc", namespace="demarc-system", pod="a", what="certificate"}'
        values: 0x20
    alert_rule_test:
      - {alertname: DemarcReloadFailing, eval_time: 9m, exp_alerts: []}
      - alertname: DemarcReloadFailing
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning, job: demarc, namespace: demarc-system, pod: a, what: policy}
            exp_annotations:
              summary: a cannot update its policy, and keeps the last good one.
      - {alertname: DemarcReloadFailing, eval_time: 15m, exp_alerts: []}

  - name: one replica is slow to take a new policy
    interval: 1m
    input_series:
      - series: 'demarc_policy_info{job="demarc", namespace="demarc-system", pod="a", digest="old"}'
        values: 1x14 stale
      - series: 'demarc_policy_info{job="demarc", namespace="demarc-system", pod="a", digest="new"}'
        values: _x15 1x15
      - series: 'demarc_policy_info{job="demarc", namespace="demarc-system", pod="b", digest="new"}'
        values: 1x30
    alert_rule_test:
      - {alertname: DemarcPolicyDiverged, eval_time: 9m, exp_alerts: []}
      - alertname: DemarcPolicyDiverged
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The replicas of demarc enforce 2 different policies.
      - {alertname: DemarcPolicyDiverged, eval_time: 15m, exp_alerts: []}
      - {alertname: DemarcPolicyDiverged, eval_time: 30m, exp_alerts: []}

  # The clock starts at 0, and 7 days are 604800 s.
  - name: a certificate comes within a week of its end, or there is none
    interval: 1m
    input_series:
      - series: 'demarc_certificate_expiry_timestamp_seconds{job="demarc", namespace="demarc-system", pod="a"}'
        values: 605400x30
      - series: 'demarc_certificate_expiry_timestamp_seconds{job="demarc", namespace="demarc-system", pod="b"}'
        values: 0x19 2592000x10
    alert_rule_test:
      - {alertname: DemarcCertificateExpiring, eval_time: 14m, exp_alerts: []}
      - alertname: DemarcCertificateExpiring
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, job: demarc, namespace: demarc-system, pod: b}
            exp_annotations:
              summary: b has no certificate that is valid for another 7 days.
      - {alertname: DemarcCertificateExpiring, eval_time: 25m, exp_alerts: []}
      - alertname: DemarcCertificateExpiring
        eval_time: 26m
        exp_alerts:
          - exp_labels: {severity: warning, job: demarc, namespace: demarc-system, pod: a}
            exp_annotations:
              summary: a has no certificate that is valid for another 7 days.

  - name: refusals go on at one limit, and were a burst at another
    interval: 1m
    input_series:
      - series: 'demarc_refusals_total{job="demarc", namespace="demarc-system", pod="a", limit="memory"}'
        values: 0+1x15 15x10
      - series: 'demarc_refusals_total{job="demarc", namespace="demarc-system", pod="a", limit="connections"}'
        values: 0 500x25
    alert_rule_test:
      - {alertname: DemarcLimitReached, eval_time: 10m, exp_alerts: []}
      - alertname: DemarcLimitReached
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning, limit: memory}
            exp_annotations:
              summary: demarc keeps refusing requests at its limit on memory.
      - {alertname: DemarcLimitReached, eval_time: 21m, exp_alerts: []}

  - name: one replica drops a review
    interval: 1m
    input_series:
      - series: 'demarc_unproven_reviews_total{job="demarc", namespace="demarc-system", pod="a"}'
        values: 0x4 1x25
      - series: 'demarc_unproven_reviews_total{job="demarc", namespace="demarc-system", pod="b"}'
        values: 0x30
    alert_rule_test:
      - {alertname: DemarcReviewsUnproven, eval_time: 4m, exp_alerts: []}
      - alertname: DemarcReviewsUnproven
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, job: demarc, namespace: demarc-system, pod: a}
            exp_annotations:
              summary: a has not recorded reviews, because it cannot prove that the API server sent them.
      - {alertname: DemarcReviewsUnproven, eval_time: 21m, exp_alerts: []}

  - name: two reviews in a hundred are slow
    interval: 1m
    input_series:
      - series: 'demarc_review_duration_seconds_bucket{job="demarc", namespace="demarc-system", pod="a", le="0.1024"}'
        values: 0+98x20
      - series: 'demarc_review_duration_seconds_bucket{job="demarc", namespace="demarc-system", pod="a", le="0.4096"}'
        values: 0+100x20
      - series: 'demarc_review_duration_seconds_bucket{job="demarc", namespace="demarc-system", pod="a", le="+Inf"}'
        values: 0+100x20
    alert_rule_test:
      - {alertname: DemarcSlow, eval_time: 15m, exp_alerts: []}
      - alertname: DemarcSlow
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: One review in a hundred takes demarc more than 256ms.

  - name: one review in a thousand is slow, and then there are none
    interval: 1m
    input_series:
      - series: 'demarc_review_duration_seconds_bucket{job="demarc", namespace="demarc-system", pod="a", le="0.0256"}'
        values: 0+999x20 19980x30
      - series: 'demarc_review_duration_seconds_bucket{job="demarc", namespace="demarc-system", pod="a", le="0.1024"}'
        values: 0+999x20 19980x30
      - series: 'demarc_review_duration_seconds_bucket{job="demarc", namespace="demarc-system", pod="a", le="+Inf"}'
        values: 0+1000x20 20000x30
    alert_rule_test:
      - {alertname: DemarcSlow, eval_time: 20m, exp_alerts: []}
      - {alertname: DemarcSlow, eval_time: 50m, exp_alerts: []}

  - name: one Exception expires in a day, one in a month, and one has expired
    interval: 1m
    input_series:
      - series: 'demarc_exception_expiry_timestamp_seconds{job="demarc", namespace="demarc-system", pod="a", exception="soon"}'
        values: 86400x20
      - series: 'demarc_exception_expiry_timestamp_seconds{job="demarc", namespace="demarc-system", pod="a", exception="later"}'
        values: 2592000x20
      - series: 'demarc_exception_expiry_timestamp_seconds{job="demarc", namespace="demarc-system", pod="a", exception="past"}'
        values: 60x20
    alert_rule_test:
      - {alertname: DemarcExceptionExpiring, eval_time: 14m, exp_alerts: []}
      - alertname: DemarcExceptionExpiring
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, exception: soon}
            exp_annotations:
              summary: The Exception soon expires within 14 days.

  - name: the glass is broken once
    interval: 1m
    input_series:
      - series: 'demarc_break_glass_writes_total{job="demarc", namespace="demarc-system", pod="a"}'
        values: 0x5 1x30
    alert_rule_test:
      - {alertname: DemarcBreakGlassUsed, eval_time: 5m, exp_alerts: []}
      - alertname: DemarcBreakGlassUsed
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: A breakGlass subject has made a write that demarc would have refused or restored.
      - {alertname: DemarcBreakGlassUsed, eval_time: 30m, exp_alerts: []}
