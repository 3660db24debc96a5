# The gateway may call `web`. No policy selects `vault`, so only the deny-all guards it.
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: demarc-e2e}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: app
          image: "${E2E_BUSYBOX}"
          command: [sh, /scripts/serve, web]
          readinessProbe: {httpGet: {port: 8080}, periodSeconds: 2, timeoutSeconds: 10}
          volumeMounts: [{name: scripts, mountPath: /scripts}]
      volumes: [{name: scripts, configMap: {name: scripts}}]
---
apiVersion: v1
kind: Service
metadata: {name: web, namespace: demarc-e2e}
spec:
  selector: {app: web}
  ports: [{name: http, port: 80, targetPort: 8080}]
---
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {name: web, namespace: demarc-e2e}
spec:
  selector: {matchLabels: {app: web}}
  rules: [{from: [{source: {namespaces: [demarc-e2e-platform]}}]}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: vault, namespace: demarc-e2e}
spec:
  selector: {matchLabels: {app: vault}}
  template:
    metadata: {labels: {app: vault}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: app
          image: "${E2E_BUSYBOX}"
          command: [sh, /scripts/serve, vault]
          readinessProbe: {httpGet: {port: 8080}, periodSeconds: 2, timeoutSeconds: 10}
          volumeMounts: [{name: scripts, mountPath: /scripts}]
      volumes: [{name: scripts, configMap: {name: scripts}}]
---
apiVersion: v1
kind: Service
metadata: {name: vault, namespace: demarc-e2e}
spec:
  selector: {app: vault}
  ports: [{name: http, port: 80, targetPort: 8080}]
