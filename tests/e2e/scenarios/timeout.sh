# shellcheck shell=bash
# The timeout that demarc patches in cuts a real request. The tenant's default is 1s, and the backend takes 4s.

route patient 'timeout: 30s' | commit patient.yaml
route plain | commit plain.yaml
check "Flux applies a route with a timeout, and one without" eventually is_applied
check "demarc gives the second the tenant's default" holds '.spec.http[0].timeout == "1s"' stored_route plain
check "a slow request completes on the first" eventually answers 200 "late, but whole" through_gateway /patient/cgi-bin/slow
check "a quick request completes on the second" eventually answers 200 "hello from web" through_gateway /plain/
check "the default cuts a slow one" answers 504 "upstream request timeout" through_gateway /plain/cgi-bin/slow
