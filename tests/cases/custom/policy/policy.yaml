apiVersion: demarc.dev/v1
kind: Mesh
metadata: {name: custom}
spec:
  platform: {authority: platform}
  precedence: [platform]
  rules: {"*": {mode: enforce}, "provenance/*": {mode: "off"}}
---
apiVersion: demarc.dev/v1
kind: Authority
metadata: {name: platform}
spec:
  subjects: [{kind: ServiceAccount, namespace: flux-system, name: platform}]
---
apiVersion: demarc.dev/v1
kind: Tenant
metadata: {name: shop}
spec: {namespaces: [shop, shop-test]}
---
apiVersion: demarc.dev/v1
kind: Tenant
metadata: {name: lab}
spec:
  namespaces: [lab]
  rules: {custom/replicas: {mode: warn}}
---
apiVersion: demarc.dev/v1
kind: Rule
metadata: {name: replicas}
spec:
  match: {kinds: [Deployment.apps]}
  validations:
    - expression: object.spec.replicas <= 10
      message: Set at most 10 replicas.
      messageExpression: "'%s may run 10 replicas, not %d.'.format([tenant, object.spec.replicas])"
      path: spec.replicas
---
apiVersion: demarc.dev/v1
kind: Rule
metadata: {name: settings}
spec:
  match: {kinds: [ConfigMap], selector: {matchLabels: {app: settings}}}
  validations:
    - expression: oldObject == null || object.data.region == oldObject.data.region
      message: The region cannot change.
    - expression: "!('debug' in object.data) || 'developers' in request.userInfo.groups"
      message: Only developers set debug.
---
apiVersion: demarc.dev/v1
kind: Rule
metadata: {name: on-trial}
spec:
  match: {kinds: [ServiceAccount], namespaces: [shop]}
  mode: warn
  validations:
    - {expression: "has(object.automountServiceAccountToken)", message: Say whether pods get its token.}
---
apiVersion: demarc.dev/v1
kind: Exception
metadata: {name: load-test}
spec:
  reason: The load test needs fifty.
  rules: [custom/replicas]
  match: {namespaces: [shop-test]}
  values: ["50"]
---
apiVersion: demarc.dev/v1
kind: Rule
metadata: {name: kept}
spec:
  match: {kinds: [PersistentVolumeClaim], namespaces: [shop]}
  operations: [DELETE]
  validations:
    - expression: >-
        object == null && request.options.kind == 'DeleteOptions' &&
        (!has(oldObject.metadata.labels.kept) || parseServiceAccount(request.userInfo.username).Name == 'janitor')
      message: Take the label kept off first.
      path: spec.volumeName
