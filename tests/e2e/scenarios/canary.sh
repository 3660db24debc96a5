# shellcheck shell=bash disable=SC2154
# With stamps on, Flagger takes a canary through every step.
require_crd canaries.flagger.app
start_sharing

is_in_phase() { holds ".status.phase == \"$1\"" stored canary/shop; }

VERSION=1 render manifests/canary.yaml | save tenant shop.yaml
push
check "Flux applies a Deployment and its Canary" start_loop tenant
check "Flagger takes it over" eventually is_in_phase Initialized

VERSION=2 render manifests/canary.yaml | save tenant shop.yaml
push
check "the canary gets its last step's traffic" eventually holds '.status.canaryWeight == 60' stored canary/shop
check "it finishes" eventually is_in_phase Succeeded
check "the primary has the new version" holds '.spec.template.spec.containers[0].env[0].value == "2"' stored deployment/shop-primary
check "nothing writes its route in three intervals" is_left_alone virtualservice/shop tenant
check "nor its Deployment" is_left_alone deployment/shop tenant
check "drift accounts for the route through its owner" holds '.exit == 0
  and any(.objects[]; .object == "VirtualService demarc-e2e-shared/shop" and .detail == "it is kept by its owner: Canary")' drift_of_objects
