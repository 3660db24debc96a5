apiVersion: networking.istio.io/v1
kind: ServiceEntry
metadata: {name: mail, namespace: films}
spec:
  hosts: [mail.partner.example]
  exportTo: ["."]
  ports: [{number: 2525, name: main, protocol: TCP}]
  resolution: DNS
---
apiVersion: networking.istio.io/v1
kind: ServiceEntry
metadata: {name: known, namespace: films}
spec:
  hosts: [db.partner.example]
  exportTo: ["."]
  ports: [{number: 5432, name: main, protocol: TCP}]
  resolution: DNS
  addresses: [192.0.2.7]
---
apiVersion: networking.istio.io/v1
kind: ServiceEntry
metadata: {name: secure, namespace: films}
spec:
  hosts: [api.partner.example]
  exportTo: ["."]
  ports: [{number: 8443, name: main, protocol: TLS}]
  resolution: DNS
---
apiVersion: networking.istio.io/v1
kind: ServiceEntry
metadata: {name: own, namespace: books}
spec:
  hosts: [own.partner.example]
  exportTo: ["."]
  ports: [{number: 2526, name: main, protocol: TCP}]
  resolution: DNS
---
apiVersion: v1
kind: Service
metadata: {name: named, namespace: books}
spec:
  selector: {app: named}
  ports: [{name: grpc-web-ui, port: 2525}]
---
apiVersion: v1
kind: Service
metadata: {name: declared, namespace: books}
spec:
  selector: {app: declared}
  ports: [{name: tcp, port: 81}, {name: tcp-b, appProtocol: kubernetes.io/h2c, port: 2525}]
---
apiVersion: v1
kind: Service
metadata: {name: private, namespace: books, annotations: {networking.istio.io/exportTo: "."}}
spec:
  selector: {app: private}
  ports: [{name: http, port: 2525}]
---
apiVersion: v1
kind: Service
metadata: {name: harmless, namespace: books}
spec:
  selector: {app: harmless}
  ports: [{name: http, port: 5432}, {name: http-b, port: 8443}, {name: http-c, port: 2526}, {name: main, port: 2525}]
---
apiVersion: networking.istio.io/v1
kind: ServiceEntry
metadata: {name: common, namespace: films}
spec:
  hosts: [common.partner.example]
  exportTo: ["."]
  ports: [{number: 8080, name: main, protocol: TCP}]
  resolution: DNS
---
apiVersion: v1
kind: Service
metadata: {name: earlier, namespace: istio-ingress}
spec:
  selector: {app: earlier}
  ports: [{name: http, port: 8080}]
---
apiVersion: v1
kind: Service
metadata: {name: later, namespace: books}
spec:
  selector: {app: later}
  ports: [{name: http, port: 8080}]
