# templates/alerts.yaml fills in the words that start with a dollar sign and are in capitals.
# Each alert has a section in docs/runbook.md.
- alert: DemarcDown
  expr: absent(up{$OURS} == 1)
  for: 2m
  labels: {severity: critical}
  annotations:
    summary: No replica of demarc answers Prometheus. Guarded writes may be refused, or pass unjudged.
- alert: DemarcCallsFailing
  expr: |-
    sum by (name) (rate(apiserver_admission_webhook_rejection_count{name=~".+[.]demarc[.]dev", error_type="calling_webhook_error"}[2m])) > 0
    or sum by (name) (rate(apiserver_admission_webhook_fail_open_count{name=~".+[.]demarc[.]dev"}[2m])) > 0
  for: 3m
  labels: {severity: critical}
  annotations:
    summary: The API server gets no answer from {{ $labels.name }}.
- alert: DemarcBreakGlassUsed
  expr: sum(increase(demarc_break_glass_writes_total{$OURS}[15m])) > 0
  labels: {severity: warning}
  annotations:
    summary: A breakGlass subject has made a write that demarc would have refused or restored.
- alert: DemarcReplicasMissing
  expr: count(up{$OURS} == 1) < $REPLICAS
  for: 15m
  labels: {severity: warning}
  annotations:
    summary: Only {{ $value }} of $REPLICAS replicas of demarc are up.
- alert: DemarcReloadFailing
  expr: demarc_reload_failing{$OURS} == 1
  for: 5m
  labels: {severity: warning}
  annotations:
    summary: "{{ $labels.pod }} cannot update its {{ $labels.what }}, and keeps the last good one."
- alert: DemarcPolicyDiverged
  expr: count(count by (digest) (demarc_policy_info{$OURS} == 1)) > 1
  for: 10m
  labels: {severity: warning}
  annotations:
    summary: The replicas of demarc enforce {{ $value }} different policies.
- alert: DemarcCertificateExpiring
  expr: demarc_certificate_expiry_timestamp_seconds{$OURS} - time() < $DAYS_LEFT * 86400
  for: 15m
  labels: {severity: warning}
  annotations:
    summary: "{{ $labels.pod }} has no certificate that is valid for another $DAYS_LEFT days."
- alert: DemarcExceptionExpiring
  expr: min by (exception) (demarc_exception_expiry_timestamp_seconds{$OURS}) - time() > 0 < 14 * 86400
  for: 15m
  labels: {severity: warning}
  annotations:
    summary: The Exception {{ $labels.exception }} expires within 14 days.
- alert: DemarcLimitReached
  expr: sum by (limit) (rate(demarc_refusals_total{$OURS}[5m])) > 0
  for: 10m
  labels: {severity: warning}
  annotations:
    summary: demarc keeps refusing requests at its limit on {{ $labels.limit }}.
- alert: DemarcReviewsUnproven
  expr: increase(demarc_unproven_reviews_total{$OURS}[15m]) > 0
  labels: {severity: warning}
  annotations:
    summary: "{{ $labels.pod }} has not recorded reviews, because it cannot prove that the API server sent them."
- alert: DemarcSlow
  expr: histogram_quantile(0.99, sum by (le) (rate(demarc_review_duration_seconds_bucket{$OURS}[5m]))) > 0.1
  for: 15m
  labels: {severity: warning}
  annotations:
    summary: One review in a hundred takes demarc more than {{ $value | humanizeDuration }}.
