apiVersion: v1
kind: Service
metadata: {name: wide, namespace: books}
spec:
  selector: {app: wide}
  ports: [{name: http-0, port: 8000}, {name: http-1, port: 8001}, {name: http-2, port: 8002}, {name: http-3, port: 8003}, {name: http-4, port: 8004}, {name: http-5, port: 8005}]
---
apiVersion: v1
kind: Service
metadata: {name: other, namespace: books-pr-1}
spec:
  selector: {app: other}
  ports: [{name: http-0, port: 8000}, {name: http-1, port: 8001}, {name: http-2, port: 8002}, {name: http-3, port: 8003}, {name: http-4, port: 8004}, {name: http-5, port: 8005}]
---
apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata: {name: wide, namespace: books}
spec:
  host: wide
  trafficPolicy: {loadBalancer: {consistentHash: {httpHeaderName: x-id, ringHash: {minimumRingSize: 100000}}}}
---
apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata: {name: other, namespace: books-pr-1}
spec:
  host: "*.books-pr-1.svc.cluster.local"
  trafficPolicy: {loadBalancer: {consistentHash: {httpHeaderName: x-id, ringHash: {minimumRingSize: 100000}}}}
---
apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata: {name: private, namespace: books}
spec:
  host: wide
  exportTo: ["."]
  trafficPolicy: {loadBalancer: {consistentHash: {httpHeaderName: x-id, ringHash: {minimumRingSize: 100000}}}}
---
apiVersion: v1
kind: Service
metadata: {name: wide, namespace: films}
spec:
  selector: {app: wide}
  ports: [{name: http-0, port: 8000}, {name: http-1, port: 8001}, {name: http-2, port: 8002}, {name: http-3, port: 8003}, {name: http-4, port: 8004}, {name: http-5, port: 8005}, {name: http-6, port: 8006}, {name: http-7, port: 8007}, {name: http-8, port: 8008}, {name: http-9, port: 8009}, {name: http-10, port: 8010}, {name: http-11, port: 8011}]
---
apiVersion: networking.istio.io/v1
kind: DestinationRule
metadata: {name: generous, namespace: films}
spec:
  host: wide
  trafficPolicy: {loadBalancer: {consistentHash: {httpHeaderName: x-id, ringHash: {minimumRingSize: 100000}}}}
