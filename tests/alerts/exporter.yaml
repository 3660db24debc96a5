# Tests of the exporter's alerts. scripts/lint-chart renders the rule file from the chart, and runs them.
rule_files: [../rules.yaml]
evaluation_interval: 1m
tests:
  - name: nothing fires when all is well, though some objects are unknown and the audit has findings
    interval: 1m
    input_series:
      - series: 'up{job="demarc", namespace="demarc-system", pod="a"}'
        values: 1x60
      - series: 'up{job="demarc", namespace="demarc-system", pod="b"}'
        values: 1x60
      - series: 'up{job="demarc", namespace="demarc-system", pod="c"}'
        values: 1x60
      - series: 'up{job="demarc-exporter", namespace="demarc-system", pod="a"}'
        values: 1x60
      - series: 'demarc_drift_objects{job="demarc-exporter", namespace="demarc-system", pod="a", status="unknown"}'
        values: 40x60
      - series: 'demarc_audit_findings{job="demarc-exporter", namespace="demarc-system", pod="a", rule="route/timeout", action="deny"}'
        values: 3x60
      - series: 'demarc_drift_replicas{job="demarc-exporter", namespace="demarc-system", pod="a", status="current"}'
        values: 1x60
      - series: 'demarc_drift_replicas{job="demarc-exporter", namespace="demarc-system", pod="a", status="unreachable"}'
        values: 0x60
      - series: 'demarc_drift_replica_info{job="demarc-exporter", namespace="demarc-system", pod="a", replica="istiod-1", status="current"}'
        values: 1x60
      - series: 'demarc_drift_loop_info{job="demarc-exporter", namespace="demarc-system", pod="a", loop="Kustomization shop/apps", revision="1", status="applied"}'
        values: 1x60
      - series: 'demarc_export_errors{job="demarc-exporter", namespace="demarc-system", pod="a", part="drift"}'
        values: 0x60
      - series: 'demarc_export_last_success_timestamp_seconds{job="demarc-exporter", namespace="demarc-system", pod="a", part="drift"}'
        values: 0+60x60
      - series: 'demarc_export_last_success_timestamp_seconds{job="demarc-exporter", namespace="demarc-system", pod="a", part="audit"}'
        values: 0x9 600x9 1200x9 1800x9 2400x9 3000x10
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[60m])', eval_time: 60m, exp_samples: []}

  - name: an edit outlasts a change of pod, and a loop reverts another in time
    interval: 1m
    input_series:
      - series: 'demarc_drift_object_info{job="demarc-exporter", namespace="demarc-system", pod="a", tenant="shop", object="VirtualService shop/web", status="edited", authority="shop"}'
        values: 1x9 stale
      - series: 'demarc_drift_object_info{job="demarc-exporter", namespace="demarc-system", pod="b", tenant="shop", object="VirtualService shop/web", status="edited", authority="shop"}'
        values: _x9 1x10 stale
      - series: 'demarc_drift_object_info{job="demarc-exporter", namespace="demarc-system", pod="a", tenant="shop", object="VirtualService shop/api", status="missing", authority="shop"}'
        values: 1x9 stale
    alert_rule_test:
      - {alertname: DemarcObjectDrifted, eval_time: 14m, exp_alerts: []}
      - alertname: DemarcObjectDrifted
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, tenant: shop, object: VirtualService shop/web, status: edited}
            exp_annotations:
              summary: "VirtualService shop/web has drifted: edited."
      - {alertname: DemarcObjectDrifted, eval_time: 20m, exp_alerts: []}

  - name: a proxy rejects its configuration
    interval: 1m
    input_series:
      - series: 'demarc_drift_proxy_info{job="demarc-exporter", namespace="demarc-system", pod="a", tenant="shop", proxy="web.shop", status="rejected"}'
        values: 1x9 stale
      - series: 'demarc_drift_proxy_info{job="demarc-exporter", namespace="demarc-system", pod="a", tenant="shop", proxy="api.shop", status="pending"}'
        values: 1x10
    alert_rule_test:
      - {alertname: DemarcProxyRejecting, eval_time: 4m, exp_alerts: []}
      - alertname: DemarcProxyRejecting
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, tenant: shop, proxy: web.shop}
            exp_annotations:
              summary: The proxy of web.shop rejects its configuration.
      - {alertname: DemarcProxyRejecting, eval_time: 10m, exp_alerts: []}

  - name: the same proxies stay behind, while others take turns
    interval: 1m
    input_series:
      - series: 'demarc_drift_replicas{job="demarc-exporter", namespace="demarc-system", pod="a", status="current"}'
        values: 2x40
      - series: 'demarc_drift_replicas{job="demarc-exporter", namespace="demarc-system", pod="a", status="unreachable"}'
        values: 0x40
      - series: 'demarc_drift_proxy_info{job="demarc-exporter", namespace="demarc-system", pod="a", tenant="shop", proxy="stuck.shop", status="pending"}'
        values: 1x40
      - series: 'demarc_drift_proxy_info{job="demarc-exporter", namespace="demarc-system", pod="a", tenant="shop", proxy="lost.shop", status="pending"}'
        values: 1x9 stale
      - series: 'demarc_drift_proxy_info{job="demarc-exporter", namespace="demarc-system", pod="a", tenant="shop", proxy="lost.shop", status="unknown"}'
        values: _x10 1x30
      - series: 'demarc_drift_proxy_info{job="demarc-exporter", namespace="demarc-system", pod="a", tenant="shop", proxy="early.shop", status="pending"}'
        values: 1x19 stale
      - series: 'demarc_drift_proxy_info{job="demarc-exporter", namespace="demarc-system", pod="a", tenant="shop", proxy="late.shop", status="pending"}'
        values: _x20 1x20
      - series: 'demarc_drift_proxy_info{job="demarc-exporter", namespace="demarc-system", pod="a", tenant="shop", proxy="web.shop", status="rejected"}'
        values: 1x40
    alert_rule_test:
      - {alertname: DemarcProxyNotConverging, eval_time: 29m, exp_alerts: []}
      - alertname: DemarcProxyNotConverging
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, tenant: shop, proxy: stuck.shop}
            exp_annotations:
              summary: The proxy of stuck.shop is not known to have the current configuration.
          - exp_labels: {severity: warning, tenant: shop, proxy: lost.shop}
            exp_annotations:
              summary: The proxy of lost.shop is not known to have the current configuration.

  - name: proxies are not blamed for a replica that is unreachable
    interval: 1m
    input_series:
      - series: 'demarc_drift_replicas{job="demarc-exporter", namespace="demarc-system", pod="a", status="current"}'
        values: 1x40
      - series: 'demarc_drift_replicas{job="demarc-exporter", namespace="demarc-system", pod="a", status="unreachable"}'
        values: 1x40
      - series: 'demarc_drift_proxy_info{job="demarc-exporter", namespace="demarc-system", pod="a", tenant="shop", proxy="web.shop", status="unknown"}'
        values: 1x40
    alert_rule_test:
      - {alertname: DemarcProxyNotConverging, eval_time: 40m, exp_alerts: []}

  - name: proxies are not blamed when there is no istiod
    interval: 1m
    input_series:
      - series: 'demarc_drift_replicas{job="demarc-exporter", namespace="demarc-system", pod="a", status="current"}'
        values: 0x40
      - series: 'demarc_drift_replicas{job="demarc-exporter", namespace="demarc-system", pod="a", status="unreachable"}'
        values: 0x40
      - series: 'demarc_drift_proxy_info{job="demarc-exporter", namespace="demarc-system", pod="a", tenant="shop", proxy="web.shop", status="unknown"}'
        values: 1x40
    alert_rule_test:
      - {alertname: DemarcProxyNotConverging, eval_time: 40m, exp_alerts: []}

  - name: a replica lags and then stops answering, and another catches up
    interval: 1m
    input_series:
      - series: 'demarc_drift_replica_info{job="demarc-exporter", namespace="demarc-system", pod="a", replica="istiod-1", status="lagging"}'
        values: 1x9 stale
      - series: 'demarc_drift_replica_info{job="demarc-exporter", namespace="demarc-system", pod="a", replica="istiod-1", status="unreachable"}'
        values: _x10 1x10
      - series: 'demarc_drift_replica_info{job="demarc-exporter", namespace="demarc-system", pod="a", replica="istiod-2", status="lagging"}'
        values: 1x9 stale
      - series: 'demarc_drift_replica_info{job="demarc-exporter", namespace="demarc-system", pod="a", replica="istiod-2", status="current"}'
        values: _x10 1x10
    alert_rule_test:
      - {alertname: DemarcIstiodNotCurrent, eval_time: 14m, exp_alerts: []}
      - alertname: DemarcIstiodNotCurrent
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, replica: istiod-1}
            exp_annotations:
              summary: istiod-1 lags behind the cluster, or does not answer demarc's exporter.

  - name: no istiod is found, until there is one that does not answer
    interval: 1m
    input_series:
      - series: 'demarc_drift_replicas{job="demarc-exporter", namespace="demarc-system", pod="a", status="current"}'
        values: 0x25
      - series: 'demarc_drift_replicas{job="demarc-exporter", namespace="demarc-system", pod="a", status="lagging"}'
        values: 0x25
      - series: 'demarc_drift_replicas{job="demarc-exporter", namespace="demarc-system", pod="a", status="unreachable"}'
        values: 0x19 1x5
    alert_rule_test:
      - {alertname: DemarcIstiodNotFound, eval_time: 14m, exp_alerts: []}
      - alertname: DemarcIstiodNotFound
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: demarc's exporter finds no istiod, so it knows nothing of the proxies.
      - {alertname: DemarcIstiodNotFound, eval_time: 20m, exp_alerts: []}

  - name: an exporter of objects only does not miss istiod
    interval: 1m
    input_series:
      - series: 'up{job="demarc-exporter", namespace="demarc-system", pod="a"}'
        values: 1x20
    alert_rule_test:
      - {alertname: DemarcIstiodNotFound, eval_time: 20m, exp_alerts: []}

  - name: a loop stays behind across commits, and another catches up
    interval: 1m
    input_series:
      - series: 'demarc_drift_loop_info{job="demarc-exporter", namespace="demarc-system", pod="a", loop="Kustomization shop/apps", revision="1", status="behind"}'
        values: 1x19 stale
      - series: 'demarc_drift_loop_info{job="demarc-exporter", namespace="demarc-system", pod="a", loop="Kustomization shop/apps", revision="2", status="behind"}'
        values: _x20 1x20
      - series: 'demarc_drift_loop_info{job="demarc-exporter", namespace="demarc-system", pod="a", loop="Kustomization shop/jobs", revision="1", status="behind"}'
        values: 1x19 stale
      - series: 'demarc_drift_loop_info{job="demarc-exporter", namespace="demarc-system", pod="a", loop="Kustomization shop/jobs", revision="1", status="applied"}'
        values: _x20 1x20
    alert_rule_test:
      - {alertname: DemarcLoopBehind, eval_time: 29m, exp_alerts: []}
      - alertname: DemarcLoopBehind
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, loop: Kustomization shop/apps}
            exp_annotations:
              summary: Kustomization shop/apps has not applied its latest revision.

  - name: joins keep failing, and one audit fails
    interval: 1m
    input_series:
      - series: 'demarc_export_errors{job="demarc-exporter", namespace="demarc-system", pod="a", part="drift"}'
        values: 2x19 0x5
      - series: 'demarc_export_errors{job="demarc-exporter", namespace="demarc-system", pod="a", part="audit"}'
        values: 1x9 0x15
      - series: 'demarc_export_errors{job="demarc-exporter", namespace="demarc-system", pod="a", part="policy"}'
        values: 0x25
    alert_rule_test:
      - {alertname: DemarcExporterFailing, eval_time: 14m, exp_alerts: []}
      - alertname: DemarcExporterFailing
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, part: drift}
            exp_annotations:
              summary: demarc's exporter cannot read all that it needs for the drift, so drift or findings may be missed.
      - {alertname: DemarcExporterFailing, eval_time: 20m, exp_alerts: []}

  - name: rounds stop, and each part is missed after three of its own
    interval: 1m
    input_series:
      - series: 'demarc_export_last_success_timestamp_seconds{job="demarc-exporter", namespace="demarc-system", pod="a", part="drift"}'
        values: 0+60x10 600x50
      - series: 'demarc_export_last_success_timestamp_seconds{job="demarc-exporter", namespace="demarc-system", pod="a", part="audit"}'
        values: 0x9 600x50
      - series: 'demarc_export_errors{job="demarc-exporter", namespace="demarc-system", pod="a", part="drift"}'
        values: 0x60
      - series: 'demarc_export_errors{job="demarc-exporter", namespace="demarc-system", pod="a", part="audit"}'
        values: 0x60
    alert_rule_test:
      - {alertname: DemarcExporterStale, eval_time: 28m, exp_alerts: []}
      - alertname: DemarcExporterStale
        eval_time: 29m
        exp_alerts:
          - exp_labels: {severity: warning, part: drift}
            exp_annotations:
              summary: demarc's exporter has no recent result for the drift.
      - alertname: DemarcExporterStale
        eval_time: 55m
        exp_alerts:
          - exp_labels: {severity: warning, part: drift}
            exp_annotations:
              summary: demarc's exporter has no recent result for the drift.
      - alertname: DemarcExporterStale
        eval_time: 56m
        exp_alerts:
          - exp_labels: {severity: warning, part: drift}
            exp_annotations:
              summary: demarc's exporter has no recent result for the drift.
          - exp_labels: {severity: warning, part: audit}
            exp_annotations:
              summary: demarc's exporter has no recent result for the audit.

  - name: a pod keeps crashing before its first join ends
    interval: 1m
    input_series:
      - series: 'demarc_export_last_success_timestamp_seconds{job="demarc-exporter", namespace="demarc-system", pod="a", part="drift"}'
        values: 0 stale _x4 0 stale _x4 0 stale _x4 0 stale _x4 0 stale _x4
    alert_rule_test:
      - {alertname: DemarcExporterStale, eval_time: 18m, exp_alerts: []}
      - alertname: DemarcExporterStale
        eval_time: 22m
        exp_alerts:
          - exp_labels: {severity: warning, part: drift}
            exp_annotations:
              summary: demarc's exporter has no recent result for the drift.

  - name: a new pod has no result for a few minutes
    interval: 1m
    input_series:
      - series: 'demarc_export_last_success_timestamp_seconds{job="demarc-exporter", namespace="demarc-system", pod="a", part="audit"}'
        values: _x60 0x4 3900x20
    alert_rule_test:
      - {alertname: DemarcExporterStale, eval_time: 64m, exp_alerts: []}
      - {alertname: DemarcExporterStale, eval_time: 76m, exp_alerts: []}

  - name: a part that is failing is not also called stale
    interval: 1m
    input_series:
      - series: 'demarc_export_last_success_timestamp_seconds{job="demarc-exporter", namespace="demarc-system", pod="a", part="drift"}'
        values: 0x30
      - series: 'demarc_export_errors{job="demarc-exporter", namespace="demarc-system", pod="a", part="drift"}'
        values: 1x30
    alert_rule_test:
      - {alertname: DemarcExporterStale, eval_time: 30m, exp_alerts: []}

  - name: the exporter is down, though the webhook is up
    interval: 1m
    input_series:
      - series: 'up{job="demarc-exporter", namespace="demarc-system", pod="a"}'
        values: 1x4 0x14 1x5
      - series: 'up{job="demarc", namespace="demarc-system", pod="a"}'
        values: 1x25
    alert_rule_test:
      - {alertname: DemarcExporterDown, eval_time: 14m, exp_alerts: []}
      - alertname: DemarcExporterDown
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: demarc's exporter does not answer Prometheus, so no alert on drift can fire.
      - {alertname: DemarcExporterDown, eval_time: 20m, exp_alerts: []}

  - name: the exporter is no target at all
    interval: 1m
    input_series:
      - series: 'up{job="demarc", namespace="demarc-system", pod="a"}'
        values: 1x10
    alert_rule_test:
      - {alertname: DemarcExporterDown, eval_time: 9m, exp_alerts: []}
      - alertname: DemarcExporterDown
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: demarc's exporter does not answer Prometheus, so no alert on drift can fire.
