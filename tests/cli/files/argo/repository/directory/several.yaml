apiVersion: v1
kind: ConfigMap
metadata: {name: twice}
data: {from: first}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: twice, namespace: shop}
data: {from: second}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: twice}
data: {from: first}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: skipped, annotations: {argocd.argoproj.io/hook: Skip}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: hook, annotations: {argocd.argoproj.io/hook: PreSync}}
