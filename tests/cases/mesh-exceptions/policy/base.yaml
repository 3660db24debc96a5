apiVersion: demarc.dev/v1
kind: Mesh
metadata:
  name: main
spec:
  platform:
    authority: platform
    namespaces: [edge]
  precedence: [security, platform]
---
apiVersion: demarc.dev/v1
kind: Authority
metadata:
  name: platform
spec:
  subjects:
    - {kind: ServiceAccount, namespace: flux-system, name: platform}
---
apiVersion: demarc.dev/v1
kind: Authority
metadata:
  name: security
spec:
  subjects:
    - {kind: ServiceAccount, namespace: flux-system, name: security}
---
apiVersion: demarc.dev/v1
kind: Tenant
metadata:
  name: chat
spec:
  namespaces: [chat, "chat-*"]
  subjects:
    - {kind: Group, name: chat-team}
---
apiVersion: demarc.dev/v1
kind: Tenant
metadata:
  name: mail
spec:
  namespaces: [mail]
  subjects:
    - {kind: Group, name: mail-team}
  rules:
    route/timeout: {default: 10s}
