# istiod shows every ServiceEntry to every pod in ambient mode.
apiVersion: v1
kind: ConfigMap
metadata: {name: istio, namespace: istio-system}
data:
  mesh: "accessLogFile: /dev/stdout"
---
apiVersion: v1
kind: Namespace
metadata: {name: books, labels: {istio.io/dataplane-mode: ambient}}
---
apiVersion: v1
kind: Namespace
metadata: {name: films, labels: {istio.io/dataplane-mode: ambient}}
---
apiVersion: v1
kind: Namespace
metadata: {name: books-old, labels: {istio-injection: enabled}}
---
apiVersion: networking.istio.io/v1
kind: ServiceEntry
metadata: {name: shared, namespace: books}
spec:
  hosts: [api.partner.example]
  exportTo: [.]
  resolution: DNS
  ports: [{number: 443, name: tls, protocol: TLS}]
---
apiVersion: networking.istio.io/v1
kind: ServiceEntry
metadata: {name: old-shared, namespace: books-old}
spec:
  hosts: [api.partner.example]
  exportTo: [.]
  resolution: DNS
  ports: [{number: 443, name: tls, protocol: TLS}]
---
apiVersion: networking.istio.io/v1
kind: ServiceEntry
metadata: {name: wildcard, namespace: books}
spec:
  hosts: ["*.partner.example"]
  exportTo: [.]
  resolution: NONE
  ports: [{number: 443, name: tls, protocol: TLS}]
---
apiVersion: networking.istio.io/v1
kind: ServiceEntry
metadata: {name: range, namespace: books}
spec:
  hosts: [db.partner.example]
  exportTo: [.]
  resolution: NONE
  ports: [{number: 443, name: tls, protocol: TLS}]
  addresses: [192.0.2.0/24]
---
apiVersion: networking.istio.io/v1
kind: ServiceEntry
metadata: {name: own, namespace: books}
spec:
  hosts: [b.partner.example]
  exportTo: [.]
  resolution: DNS
  ports: [{number: 443, name: tls, protocol: TLS}]
