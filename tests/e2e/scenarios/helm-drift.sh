# shellcheck shell=bash disable=SC2154
# A HelmRelease takes its value back by correcting drift, with no upgrade, once the higher team has dropped it.
require_tools helm/chart
start_sharing

quota 'secrets: "1", configmaps: "9"' | declares helm/chart
quota 'secrets: "2", services: "2"' | sed 's/name: budget/&, labels: {scan: weekly}/' | declares security
push
check "a HelmRelease makes a quota" start_pruning helm/chart
check "security's loop applies it too" start_pruning security
check "nothing writes it in three intervals" is_left_alone resourcequota/budget helm/chart security
check "security wins" has_limits 'secrets: "2", services: "2", configmaps: "9"'

check "the deletion of security's loop finishes" delete_loop security
check "the HelmRelease settles" two_intervals helm/chart
check "the quota is as its chart has it" has_limits 'secrets: "1", configmaps: "9"'
check "security's label has gone" holds '.metadata.labels.scan == null' stored resourcequota/budget
check "it was not upgraded for that" holds '.status.history[0].version == 1' on_loop helm/chart get --output json
check "nothing writes the quota in three intervals" is_left_alone resourcequota/budget helm/chart

quota 'configmaps: "9"' | declares helm/chart
push
check "an upgrade drops the limit that it won back" eventually has_limits 'configmaps: "9"'
