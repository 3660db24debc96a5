# The checks of ../opa/admission.rego in CEL. A tenant's grants are annotations on its Namespace, each a list with commas.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: routes
spec:
  failurePolicy: Fail
  matchConstraints:
    namespaceSelector: {matchLabels: {contender: cel}}
    resourceRules:
      - apiGroups: [networking.istio.io]
        apiVersions: ["*"]
        operations: [CREATE, UPDATE]
        resources: [virtualservices]
  variables:
    - {name: grants, expression: namespaceObject.metadata.annotations}
    - {name: hosts, expression: "variables.grants['hosts'].split(',')"}
    - {name: ownSuffix, expression: "'.' + request.namespace + '.svc.cluster.local'"}
    - {name: routes, expression: "object.spec.?http.orValue([]).filter(r, has(r.route))"}
  validations:
    - message: "[zone/tenant] The writer is not this namespace's tenant."
      expression: >-
        request.userInfo.username in variables.grants['users'].split(',') ||
        request.userInfo.groups.exists(g, g.startsWith(variables.grants['group-prefix']))
    - message: "[isolation/host] A host is not this tenant's."
      expression: >-
        object.spec.?hosts.orValue([]).all(h,
        h in variables.hosts || variables.hosts.exists(g, g.startsWith('*.') && h.endsWith(g.substring(1))) ||
        h.endsWith(variables.ownSuffix) || !h.contains('.') && h != '*')
    - message: "[isolation/gateway] A gateway is not granted."
      expression: >-
        object.spec.?gateways.orValue([]).all(g,
        g in variables.grants['gateways'].split(',') || !g.contains('/') || g.startsWith(request.namespace + '/'))
    - message: "[isolation/destination] A destination is in another namespace."
      expression: >-
        variables.routes.all(r, r.route.all(d,
        d.destination.host.endsWith(variables.ownSuffix) ||
        !d.destination.host.contains('.') && d.destination.host != '*'))
    - message: "[route/timeout] Every route needs a timeout of at most 5m."
      expression: >-
        variables.routes.all(r,
        has(r.timeout) && duration(r.timeout) > duration('0s') && duration(r.timeout) <= duration('5m'))
    - message: "[route/weight] A weight is above 100."
      expression: variables.routes.all(r, r.route.all(d, d.?weight.orValue(0) <= 100))
    - message: "[route/retries] A route has more than 10 attempts."
      expression: variables.routes.all(r, r.?retries.?attempts.orValue(0) <= 10)
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: routes
spec:
  policyName: routes
  validationActions: [Deny]
