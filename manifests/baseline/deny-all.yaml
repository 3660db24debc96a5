# An ALLOW policy with no rules matches no request, so every workload refuses
# whatever another policy does not allow.
apiVersion: security.istio.io/v1
kind: AuthorizationPolicy
metadata:
  name: deny-all
  namespace: istio-system
spec: {}
