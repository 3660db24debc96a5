apiVersion: demarc.dev/v1
kind: Rule
metadata: {name: named-routes}
spec:
  match: {kinds: [VirtualService.networking.istio.io]}
  validations:
    - expression: object.spec.?http.orValue([]).all(route, has(route.name))
      message: Give each route a `name`, which the access log shows.
      path: spec.http
