# As alerts.yaml. Each rule drops the exporter's own pod and address, so that a new pod does not start the wait again.
- alert: DemarcObjectDrifted
  expr: max by (tenant, object, status) (demarc_drift_object_info{$EXPORTER})
  for: 15m
  labels: {severity: warning}
  annotations:
    summary: "{{ $labels.object }} has drifted: {{ $labels.status }}."
- alert: DemarcProxyRejecting
  expr: max by (tenant, proxy) (demarc_drift_proxy_info{$EXPORTER, status="rejected"})
  for: 5m
  labels: {severity: warning}
  annotations:
    summary: The proxy of {{ $labels.proxy }} rejects its configuration.
# While istiod cannot be asked, its own alerts stand for all of its proxies.
- alert: DemarcProxyNotConverging
  expr: |-
    max by (tenant, proxy) (demarc_drift_proxy_info{$EXPORTER, status=~"pending|unknown"})
    unless on () (demarc_drift_replicas{$EXPORTER, status="unreachable"} > 0 or sum(demarc_drift_replicas{$EXPORTER}) == 0)
  for: 30m
  labels: {severity: warning}
  annotations:
    summary: The proxy of {{ $labels.proxy }} is not known to have the current configuration.
- alert: DemarcIstiodNotCurrent
  expr: max by (replica) (demarc_drift_replica_info{$EXPORTER, status!="current"})
  for: 15m
  labels: {severity: warning}
  annotations:
    summary: "{{ $labels.replica }} lags behind the cluster, or does not answer demarc's exporter."
- alert: DemarcIstiodNotFound
  expr: sum(demarc_drift_replicas{$EXPORTER}) == 0
  for: 15m
  labels: {severity: warning}
  annotations:
    summary: demarc's exporter finds no istiod, so it knows nothing of the proxies.
# Without the revision, or each new commit would start the wait again.
- alert: DemarcLoopBehind
  expr: max by (loop) (demarc_drift_loop_info{$EXPORTER, status="behind"})
  for: 30m
  labels: {severity: warning}
  annotations:
    summary: "{{ $labels.loop }} has not applied its latest revision."
- alert: DemarcExporterFailing
  expr: max by (part) (demarc_export_errors{$EXPORTER}) > 0
  for: 15m
  labels: {severity: warning}
  annotations:
    summary: demarc's exporter cannot read all that it needs for the {{ $labels.part }}, so drift or findings may be missed.
# The range bridges the gaps of a pod that keeps crashing, which is up too often for DemarcExporterDown.
- alert: DemarcExporterStale
  expr: |-
    (
      time() - max by (part) (max_over_time(demarc_export_last_success_timestamp_seconds{$EXPORTER, part="drift"}[10m])) > $DRIFT_SECONDS
      or time() - max by (part) (max_over_time(demarc_export_last_success_timestamp_seconds{$EXPORTER, part="audit"}[10m])) > $AUDIT_SECONDS
    )
    unless on (part) demarc_export_errors{$EXPORTER} > 0
  for: 15m
  labels: {severity: warning}
  annotations:
    summary: demarc's exporter has no recent result for the {{ $labels.part }}.
- alert: DemarcExporterDown
  expr: absent(up{$EXPORTER} == 1)
  for: 10m
  labels: {severity: warning}
  annotations:
    summary: demarc's exporter does not answer Prometheus, so no alert on drift can fire.
