apiVersion: apps/v1
kind: Deployment
metadata: {name: shop, namespace: demarc-e2e-shared}
spec:
  selector: {matchLabels: {app: shop}}
  template:
    metadata: {labels: {app: shop}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: app
          image: "${E2E_BUSYBOX}"
          command: [httpd, -f, -p, "8080"]
          env: [{name: VERSION, value: "${VERSION}"}]
---
apiVersion: flagger.app/v1beta1
kind: Canary
metadata: {name: shop, namespace: demarc-e2e-shared}
spec:
  targetRef: {apiVersion: apps/v1, kind: Deployment, name: shop}
  service: {port: 8080, timeout: 5s}
  analysis: {interval: 5s, threshold: 5, stepWeight: 20, maxWeight: 60}
