# shellcheck shell=bash
# Stamps name the commit that last changed an object, and a hand edit has none.

stamps() { stored_route "$1" | jq '.metadata.annotations | {commit: .["demarc.dev/commit"], authority: .["demarc.dev/authority"]}'; }

route first 'timeout: 30s' | commit first.yaml
first=$(revision)
check "Flux applies a route" eventually is_applied
check "its stamps name the commit and the team (this needs provenance.stamp in the Mesh)" \
  holds ". == {commit: \"$first\", authority: \"demarc-e2e\"}" stamps first

route second 'timeout: 30s' | commit second.yaml
check "Flux applies a second route" eventually is_applied
check "that one names the new commit" holds ".commit == \"$(revision)\"" stamps second
check "the first keeps its own" holds ".commit == \"$first\"" stamps first

kubectl patch virtualservices.networking.istio.io first --namespace demarc-e2e --type json \
  --patch '[{"op": "replace", "path": "/spec/http/0/timeout", "value": "25s"}]' >/dev/null
check "a hand edit takes the commit away" holds '.commit == null' stamps first
check "drift reports that edit, and no other" \
  holds '.exit == 1 and [.objects[] | select(.status == "edited") | .object] == ["VirtualService demarc-e2e/first"]' drift_of_objects

route first 'timeout: 20s' | commit first.yaml
check "the next change in Git is stamped again" eventually holds ".commit == \"$(revision)\"" stamps first
