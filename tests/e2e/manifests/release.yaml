apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: "${NAME}", namespace: demarc-e2e, labels: {demarc-e2e/scenario: ""}}
spec:
  serviceAccountName: flux
  releaseName: ${NAME}
  chart: {spec: {${CHART}}}
  interval: 10s
  driftDetection: {mode: enabled}
  # Helm waits this long for an object that demarc keeps for another loop. The default is five minutes.
  uninstall: {timeout: 15s}
