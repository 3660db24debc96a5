# The Git server is outside the mesh, as Flux is. It also sends the requests that come from outside.
apiVersion: apps/v1
kind: Deployment
metadata: {name: git, namespace: demarc-e2e-platform}
spec:
  selector: {matchLabels: {app: git}}
  template:
    metadata: {labels: {app: git, sidecar.istio.io/inject: "false", istio.io/dataplane-mode: none}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: app
          image: "${E2E_BUSYBOX}"
          command: [sh, /scripts/serve, git]
          readinessProbe: {httpGet: {port: 8080}, periodSeconds: 2, timeoutSeconds: 10}
          volumeMounts: [{name: scripts, mountPath: /scripts}]
      volumes: [{name: scripts, configMap: {name: scripts}}]
---
apiVersion: v1
kind: Service
metadata: {name: git, namespace: demarc-e2e-platform}
spec:
  selector: {app: git}
  ports: [{name: http, port: 80, targetPort: 8080}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: gateway, namespace: demarc-e2e-platform}
spec:
  selector: {matchLabels: {app: demarc-e2e-gateway}}
  template:
    metadata:
      labels: {app: demarc-e2e-gateway, sidecar.istio.io/inject: "true", istio.io/dataplane-mode: none}
      annotations: {inject.istio.io/templates: gateway}
    spec:
      terminationGracePeriodSeconds: 1
      containers: [{name: istio-proxy, image: auto, imagePullPolicy: IfNotPresent}]
---
apiVersion: v1
kind: Service
metadata: {name: gateway, namespace: demarc-e2e-platform}
spec:
  selector: {app: demarc-e2e-gateway}
  ports: [{name: http, port: 80, targetPort: 8080}]
---
apiVersion: networking.istio.io/v1
kind: Gateway
metadata: {name: public, namespace: demarc-e2e-platform}
spec:
  selector: {app: demarc-e2e-gateway}
  servers: [{port: {number: 80, name: http, protocol: HTTP}, hosts: ["demarc-e2e/*.test"]}]
---
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata: {name: public, namespace: demarc-e2e-platform}
spec:
  selector: {matchLabels: {app: demarc-e2e-gateway}}
  rules: [{}]
