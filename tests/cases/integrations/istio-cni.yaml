defaults: {as: istio-system/istio-cni, in: shop, kind: Pod, subResource: status}
cases:
  - name: the node agent marks a pod as enrolled
    old: &pod
      spec: &spec {containers: [{name: web, image: web}]}
    change: &enrolled {metadata: {annotations: {ambient.istio.io/redirection: enabled}}}
  - name: installed in kube-system, it removes the mark
    as: kube-system/istio-cni
    old: {metadata: {annotations: {ambient.istio.io/redirection: enabled}}, spec: *spec}
    change: {metadata: {annotations: {ambient.istio.io/redirection: null}}}
  - name: it marks a shared gateway's pod
    in: istio-ingress
    old: *pod
    change: *enrolled
  - name: a label that comes with the mark is judged
    old: *pod
    change:
      metadata:
        annotations: {ambient.istio.io/redirection: enabled}
        labels: {istio.io/dataplane-mode: none}
    deny: [baseline/injection metadata.labels]
  - name: any other annotation is judged
    old: *pod
    change: {metadata: {annotations: {ambient.istio.io/bypass-inbound-capture: "true"}}}
    deny: [baseline/capture metadata.annotations]
