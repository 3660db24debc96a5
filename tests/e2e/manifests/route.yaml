apiVersion: networking.istio.io/v1
kind: VirtualService
metadata: {name: "${NAME}", namespace: demarc-e2e}
spec:
  hosts: ["${HOST}"]
  gateways: [demarc-e2e-platform/public]
  http:
    - match: [{uri: {prefix: "/${NAME}/"}}]
      rewrite: {uri: /}
      route: [{destination: {host: web}}]
      ${FIELD}
