# shellcheck shell=bash
# A committed route serves, and stops when it leaves Git.

check "the gateway has no route to begin with" eventually answers 404 istio-envoy through_gateway /site/

route site 'timeout: 30s' | commit site.yaml
check "Flux applies a route" eventually is_applied
check "the route serves" eventually answers 200 "hello from web" through_gateway /site/

reset_repository
check "the route is gone once it leaves Git" eventually answers 404 istio-envoy through_gateway /site/
