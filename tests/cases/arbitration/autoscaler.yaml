defaults: {as: kube-system/horizontal-pod-autoscaler, kind: Deployment, subResource: scale, old: {spec: {replicas: 1}}, change: {spec: {replicas: 4}}}
cases:
- {name: an autoscaler that a team names scales what it has claimed, in: books, named: scaled}
- {name: it still scales in the platform zone, in: istio-system}
