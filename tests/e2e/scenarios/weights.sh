# shellcheck shell=bash disable=SC2154
# A claimed weight stays with its destination, in whatever order another team lists them.
start_sharing

stable='{destination: {host: stable}, weight: 100}' canary='{destination: {host: canary}, weight: 0}'
untimed_route split "$stable, $canary" | save security route.yaml
untimed_route split "$canary, $stable" | save tenant route.yaml
push
check "security's loop applies the split" start_loop security
check "the tenant's applies it in the other order" start_loop tenant
check "the canary gets no traffic" \
  holds '.spec.http[0].route | map({(.destination.host): .weight}) | add == {stable: 100, canary: 0}' stored virtualservice/split
check "nothing writes the route in three intervals" is_left_alone virtualservice/split security tenant
