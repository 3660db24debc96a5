# shellcheck shell=bash disable=SC2154
# A HelmRelease's objects carry its commit or its chart's version, and it hears when it loses.
require_crd helmreleases.helm.toolkit.fluxcd.io
start_sharing

# chart NAME: a chart with a route of that name.
chart() {
  echo "{apiVersion: v2, name: $1, version: 1.2.3}" | save "$1" Chart.yaml
  untimed_route "$1" '{destination: {host: web}}' | save "$1/templates" route.yaml
}
is_ready() { kubectl wait "helmreleases.helm.toolkit.fluxcd.io/$1" --namespace "$tenant" --for condition=Ready --timeout "${patience}s"; }

chart from-git
chart packaged
quota 'secrets: "9"' | save from-git/templates quota.yaml
quota 'pods: "40"' | save security quota.yaml
push
NAME=from-git CHART='chart: from-git, reconcileStrategy: Revision, sourceRef: {kind: GitRepository, name: apps}' create_from manifests/release.yaml
check "a chart from Git is installed" is_ready from-git
check "its route carries the commit" holds ". == \"$(revision)\"" commit_of virtualservice/from-git
check "nothing writes the defaulted route in three intervals" is_left_alone virtualservice/from-git helm/from-git

helm package "$repository/packaged" --destination "$work/charts" >/dev/null
helm repo index "$work/charts"
for file in packaged-1.2.3.tgz index.yaml; do upload "www/$file" <"$work/charts/$file"; done
kubectl create --filename - >/dev/null <<<"---
{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: charts, namespace: $tenant, labels: {$mark: ''}},
  spec: {url: 'http://git.$platform.svc', interval: 1m}}"
NAME=packaged CHART='chart: packaged, sourceRef: {kind: HelmRepository, name: charts}' create_from manifests/release.yaml
check "a packaged chart is installed" is_ready packaged
check "its route carries the chart's version" holds '. == "1.2.3"' commit_of virtualservice/packaged
check "drift calls both in sync" holds '.exit == 0 and [.objects[].status] == ["in-sync", "in-sync"]' drift_of_objects

check "security's loop adds to the release's quota" start_loop security
quota 'pods: "99", secrets: "8"' | save from-git/templates quota.yaml
push
check "an upgrade lands, but for security's value" eventually holds '.spec.hard == {pods: "40", secrets: "8"}' stored resourcequota/budget
check "the HelmRelease has an Event" eventually was_told helmrelease from-git "$tenant" "spec.hard[pods] belongs to security"
check "nothing writes the quota in three intervals" is_left_alone resourcequota/budget helm/from-git security
