# A first rollout: most rules only warn or record.
apiVersion: demarc.dev/v1
kind: Mesh
metadata:
  name: rollout
spec:
  platform:
    authority: platform
    namespaces: [edge]
  precedence: [platform]
  rules:
    zone/platform: {mode: warn}
    zone/unassigned: {mode: audit}
    zone/unknown-writer: {mode: warn}
    route/retries: {mode: enforce}
    "route/*": {mode: warn}
    route/timeout: {default: 10s}
    route/weight: {mode: audit}
    "baseline/*": {mode: "off"}
    "baseline/authz-*": {mode: warn}
    isolation/export: {default: private}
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
kind: Tenant
metadata:
  name: plain
spec:
  namespaces: [plain]
  subjects:
    - {kind: Group, name: plain-team}
  egress: ["*"]
---
apiVersion: demarc.dev/v1
kind: Tenant
metadata:
  name: strict
spec:
  namespaces: [strict]
  subjects:
    - {kind: Group, name: strict-team}
  egress: ["*"]
  rules:
    "route/*": {mode: enforce}
    route/retries: {mode: warn}
    isolation/export: {mode: audit}
---
apiVersion: demarc.dev/v1
kind: Tenant
metadata:
  name: lax
spec:
  namespaces: [lax]
  subjects:
    - {kind: Group, name: lax-team}
  egress: ["*"]
  rules:
    "*": {mode: "off"}
