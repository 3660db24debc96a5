# shellcheck shell=bash disable=SC2154
# One Claim gives replicas to the autoscaler where one is at work. With no metrics, it scales to its minimum.
start_sharing

autoscale() { kubectl autoscale deployment "$1" --namespace "$2" --min "$3" --max 5 >/dev/null; }
has_replicas() { holds ".spec.replicas == $2" stored "deployment/$1"; }

idle_deployment scaled 1 | save tenant scaled.yaml
idle_deployment fixed 1 | save tenant fixed.yaml
push
check "Flux applies two Deployments" start_loop tenant
autoscale scaled "$shared" 3
check "the autoscaler scales one" eventually has_replicas scaled 3
idle_deployment fixed 2 | save tenant fixed.yaml
push
check "Git still scales the other" eventually has_replicas fixed 2
check "nothing writes the first in three intervals" is_left_alone deployment/scaled tenant
check "it keeps the autoscaler's replicas" has_replicas scaled 3

kubectl delete horizontalpodautoscaler scaled --namespace "$shared" >/dev/null
kubectl annotate deployment scaled --namespace "$shared" demarc.dev/release=autoscaler >/dev/null
check "one step hands them back to Git" eventually has_replicas scaled 1

autoscale gateway "$platform" 2
check "the autoscaler still scales a gateway in the platform zone" \
  eventually holds '.spec.replicas == 2' kubectl get deployment gateway --namespace "$platform" --output json
kubectl delete horizontalpodautoscaler gateway --namespace "$platform" >/dev/null
kubectl scale deployment gateway --namespace "$platform" --replicas 1 >/dev/null
