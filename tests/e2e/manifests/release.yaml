apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: "${NAME}", namespace: demarc-e2e, labels: {demarc-e2e/scenario: ""}}
spec:
  serviceAccountName: flux
  releaseName: ${NAME}
  chart: {spec: {${CHART}}}
  interval: 10s
  driftDetection: {mode: enabled}
