# shellcheck shell=bash disable=SC2154
# Two loops order a Deployment's variables differently.
start_sharing

idle_deployment ordered 1 '{name: A, value: a}, {name: B, value: b}' | save tenant deployment.yaml
idle_deployment ordered 1 '{name: B, value: b}, {name: A, value: a}' | save security deployment.yaml
push
check "the tenant's loop applies it" start_loop tenant
check "security's applies the other order" start_loop security
check "nothing writes it in three intervals" is_left_alone deployment/ordered tenant security
check "it has security's order, and was rolled once" holds '(.spec.template.spec.containers[0].env | map(.name)) == ["B", "A"]
  and .metadata.annotations["deployment.kubernetes.io/revision"] == "2"' stored deployment/ordered
