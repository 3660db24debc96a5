apiVersion: demarc.dev/v1
kind: Exception
metadata:
  name: sockets
spec:
  rules: ["route/*"]
  match: {kinds: [VirtualService.networking.istio.io], namespaces: ["chat-*", mail], names: ["socket-*"]}
  reason: WebSockets stay open for hours.
---
apiVersion: demarc.dev/v1
kind: Exception
metadata:
  name: node-agents
spec:
  rules: [baseline/injection]
  match:
    kinds: [Pod]
    namespaces: [chat]
    selector:
      matchLabels: {role: agent}
      matchExpressions:
        - {key: tier, operator: In, values: [node, system]}
        - {key: public, operator: DoesNotExist}
  reason: Node agents need the host's network.
---
apiVersion: demarc.dev/v1
kind: Exception
metadata:
  name: on-call
spec:
  rules: [zone/platform]
  authorities: [security]
  subjects:
    - {kind: Group, name: "on-call-*"}
  reason: Incident response.
---
apiVersion: demarc.dev/v1
kind: Exception
metadata:
  name: clean-up
spec:
  rules: [zone/unassigned, zone/tenant]
  authorities: [chat]
  match: {namespaces: [attic]}
  operations: [DELETE]
  reason: The tenant removes what it left in its former namespace.
---
apiVersion: demarc.dev/v1
kind: Exception
metadata:
  name: mail-waypoint
spec:
  rules: [zone/platform]
  match: {kinds: [Namespace], namespaces: [mail]}
  reason: The tenant is trying ambient mode.
---
apiVersion: demarc.dev/v1
kind: Exception
metadata:
  name: until-a-time
spec:
  rules: [route/timeout]
  match: {namespaces: [chat], names: [until-a-time]}
  reason: Still in force.
  expires: "2999-06-01T12:00:00+02:00"
---
apiVersion: demarc.dev/v1
kind: Exception
metadata:
  name: until-a-date
spec:
  rules: [route/timeout]
  match: {namespaces: [chat], names: [until-a-date]}
  reason: Still in force.
  expires: 2999-06-01
---
apiVersion: demarc.dev/v1
kind: Exception
metadata:
  name: past-a-time
spec:
  rules: [route/timeout]
  match: {namespaces: [chat], names: [past-a-time]}
  reason: No longer in force.
  expires: "2020-06-01T12:00:00Z"
---
apiVersion: demarc.dev/v1
kind: Exception
metadata:
  name: past-a-date
spec:
  rules: [route/timeout]
  match: {namespaces: [chat], names: [past-a-date]}
  reason: No longer in force.
  expires: 2020-06-01
