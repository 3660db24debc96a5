defaults: {as: maps/ci, in: maps, kind: VirtualService}
cases:
- name: values at the Mesh's limits are fine
  spec: {hosts: [web], http: [{timeout: 30s, retries: {attempts: 3}, route: [{destination: &web {host: web}, weight: 1000}]}]}
- name: values past them are refused
  spec: {hosts: [web], http: [{timeout: 31s, retries: {attempts: 4}, route: [{destination: *web, weight: 1001}]}]}
  deny:
  - route/timeout spec.http[0].timeout
  - route/retries spec.http[0].retries.attempts
  - route/weight spec.http[0].route[0].weight
  says: [30s, "1000"]
- name: a higher weight limit does not raise the mirror's
  spec: {hosts: [web], http: [{timeout: 3s, route: &route [{destination: *web}], mirror: *web, mirrorPercentage: {value: 101}}]}
  deny: ["route/weight spec.http[0].mirrorPercentage"]
- name: a Tenant overrides one parameter and inherits the other
  as: video/ci
  in: video
  spec: {hosts: [web], http: [{timeout: 10m, route: *route}, {route: *route}]}
  patched: {spec: {http: [{timeout: 10m, route: *route}, {timeout: 10s, route: *route}]}}
  warn: [route/timeout]
- name: the Mesh's default reaches the platform zone
  as: mesh-root/istiod-installer
  in: gateways
  spec: {hosts: [web], http: [{route: *route}]}
  patched: {spec: {http: [{timeout: 10s, route: *route}]}}
  warn: [route/timeout]
- name: enforced subsets are refused in every destination
  spec:
    hosts: [web]
    http: [{timeout: 3s, route: &toV1 [{destination: &v1 {host: web, subset: v1}}], mirror: *v1, mirrors: *toV1}]
    tcp: [{route: *toV1}]
  deny:
  - route/subsets spec.http[0].route[0].destination.subset
  - route/subsets spec.http[0].mirror.subset
  - route/subsets spec.http[0].mirrors[0].destination.subset
  - route/subsets spec.tcp[0].route[0].destination.subset
- name: an old DestinationRule keeps its subsets while its spec stands
  kind: DestinationRule
  old: &subsets {spec: {host: web, subsets: [{name: v1}]}}
  change: {metadata: {labels: {release: two}}}
  warn: [route/subsets]
- name: they are refused once its spec changes
  kind: DestinationRule
  old: *subsets
  change: {spec: {trafficPolicy: {loadBalancer: {simple: RANDOM}}}}
  deny: [route/subsets spec.subsets]
- name: a listed Ingress class is read
  kind: Ingress
  spec: {ingressClassName: corp, rules: &unowned [{host: wiki.corp.example}]}
  deny: ["isolation/host spec.rules[0].host"]
- name: the list replaces the default class
  kind: Ingress
  spec: {ingressClassName: istio, rules: *unowned}
- name: a listed image is the injector's
  kind: Pod
  spec: {containers: [{name: istio-proxy, image: "registry.corp.example/mesh/envoy:7", securityContext: {runAsUser: 1337}}]}
- name: the list replaces the default images
  kind: Pod
  spec: {containers: [{name: istio-proxy, image: "istio/proxyv2:1.32.0"}]}
  deny: ["baseline/proxy spec.containers[0]"]
