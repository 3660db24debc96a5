# shellcheck shell=bash disable=SC2154
# `helm uninstall` from a pipeline leaves an object that another team's loop declares.
start_sharing

as_pipeline() { helm "$@" --namespace "$shared" --kube-as-user "$(user_of tenant)"; }

quota 'secrets: "1"' | declares helm/plain
quota 'services: "2"' | declares security
push
check "the tenant installs a chart with a quota" as_pipeline install plain "$repository/helm/plain"
uid=$(uid_of budget)
check "security's loop applies it too" start_pruning security
check "the tenant uninstalls the chart" as_pipeline uninstall plain
check "the chart's own object has gone" holds 'all(.items[]; .metadata.name != "helm-plain")' stored configmaps
check "security's loop settles" two_intervals security
check "the quota survives" survives budget "$uid"
check "it keeps security's limit" holds '.spec.hard.services == "2"' stored resourcequota/budget

declares_nothing security
push
check "security's loop prunes it in the end" eventually are_quotas
