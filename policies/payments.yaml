# yaml-language-server: $schema=../schema/policy.json
#
# A Tenant that has two omissions patched instead of refused. shop.yaml explains the other fields.
apiVersion: demarc.dev/v1
kind: Tenant
metadata:
  name: payments
spec:
  contact: "#payments"
  repository: https://git.example.com/payments/deploy
  namespaces: [payments]
  subjects:
    - {kind: ServiceAccount, namespace: payments, name: flux}
    - {kind: Group, name: payments-developers}
  hosts: [pay.example.com]
  gateways: [istio-ingress/public]
  egress: [api.bank.example]

  # Each patch comes with a warning, and never replaces a value that was written.
  rules:
    # A route with no timeout gets this one.
    route/timeout: {default: 15s}
    # An object that must stay inside its namespace, such as a ServiceEntry, gets exportTo: ["."].
    isolation/export: {default: private}
