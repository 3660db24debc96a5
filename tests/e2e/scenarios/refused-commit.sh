# shellcheck shell=bash
# A tenant learns from the Kustomization's status why a commit was refused, and the last good one keeps serving.

route shop 'timeout: 30s' | commit shop.yaml
check "a first commit serves" eventually answers 200 "hello from web" through_gateway /shop/

route shop 'timeout: 30s' neighbour.test | commit shop.yaml
check "a commit that takes a foreign host shows as refused, with the rule" eventually is_refused isolation/host
check "the status names the object and the host" \
  eventually holds '.ready.message // "" | contains("VirtualService/demarc-e2e/shop") and contains("neighbour.test")' loop_status
check "the stored route is as it was" holds '.spec.hosts == ["demarc-e2e.test"]' stored_route shop
check "it still serves" answers 200 "hello from web" through_gateway /shop/
check "drift says that the loop is behind" \
  holds ".exit == 1 and [.loops[] | [.status, .attempted]] == [[\"behind\", \"$(revision)\"]]" drift_of_objects

route shop 'timeout: 20s' | commit shop.yaml
check "Flux applies the corrected commit" eventually is_applied
