# shellcheck shell=bash disable=SC2154
# Quotas that move from one loop to another, and the checks that each pair of tools must pass.

uid_of() { stored "resourcequota/$1" | jq .metadata.uid; }

# has_limits LIMITS [NAME]
has_limits() { holds ".spec.hard == {$1}" stored "resourcequota/${2:-budget}"; }

# survives NAME UID: the quota was not deleted and made anew.
survives() { holds ".metadata.uid == $2" stored "resourcequota/$1"; }

# are_quotas NAME...: the shared namespace has these and no others.
are_quotas() { holds "[.items[].metadata.name] | join(\" \") == \"$*\"" stored resourcequotas; }

# quotas LIMITS NAME...
quotas() {
  local name
  for name in "${@:2}"; do quota "$1" "$name"; done
}

# has_let_go LOOP OTHER: a refused prune waits for the other loop's interval. Argo CD's is minutes long, so this plays it.
has_let_go() { { [[ $2 != argo/* ]] || reconcile "$2"; } && is_current "$1"; }

# check_moves OLD NEW: both loops declare three quotas, OLD first. One commit then leaves `onward` to NEW, `back` to OLD,
# and `dropped` to neither.
check_moves() {
  local old=$1 new=$2 onward back
  require_tools "$old" "$new"
  start_sharing
  quotas 'secrets: "1"' onward back dropped | declares "$old"
  quotas 'services: "2"' onward back dropped | declares "$new"
  push
  check "$old makes three quotas" start_pruning "$old"
  onward=$(uid_of onward) back=$(uid_of back)
  check "$new applies them too" start_pruning "$new"
  check "both loops settle" two_intervals "$old" "$new"
  check "nothing writes a quota in three intervals" is_left_alone resourcequota/onward "$old" "$new"
  check "it has the limits of both" has_limits 'secrets: "1", services: "2"' onward

  quota 'secrets: "1"' back | declares "$old"
  quota 'services: "2"' onward | declares "$new"
  publish "$old" "$new"
  check "$old drops two, and ends healthy" eventually has_let_go "$old" "$new"
  check "so does $new" eventually has_let_go "$new" "$old"
  check "both loops settle again" two_intervals "$old" "$new"
  check "the quota that $old dropped survives" survives onward "$onward"
  check "it has only the limit of $new" has_limits 'services: "2"' onward
  check "the quota that $new dropped survives" survives back "$back"
  check "it has only the limit of $old" has_limits 'secrets: "1"' back
  check "the quota that both dropped is pruned" are_quotas back onward

  declares_nothing "$old"
  declares_nothing "$new"
  publish "$old" "$new"
  check "the last loop to drop each prunes it" eventually are_quotas
}

# check_deletion LEAVER STAYER: LEAVER wins `secrets` and is the last to come, so it would prune the quota.
check_deletion() {
  local leaver=$1 stayer=$2 uid
  require_tools "$leaver" "$stayer"
  start_sharing
  quota 'secrets: "1"' | declares "$stayer"
  quota 'secrets: "2", services: "2"' | declares "$leaver"
  push
  check "$stayer makes a quota" start_pruning "$stayer"
  uid=$(uid_of budget)
  check "$leaver applies it too" start_pruning "$leaver"
  check "nothing writes it in three intervals" is_left_alone resourcequota/budget "$stayer" "$leaver"
  check "$leaver wins" has_limits 'secrets: "2", services: "2"'

  check "its deletion finishes" delete_loop "$leaver"
  check "$stayer settles" two_intervals "$stayer"
  check "the quota survives" survives budget "$uid"
  check "it is as $stayer declares it" has_limits 'secrets: "1"'
  check "the deletion of $stayer finishes" delete_loop "$stayer"
  check "that prunes the quota" eventually are_quotas
}

# check_change_of_tool NEW: the tenant replaces its HelmRelease by NEW, and leaves a limit out.
check_change_of_tool() {
  local new=$1 uid
  require_tools helm/old "$new"
  start_sharing
  quota 'secrets: "1", services: "1"' | declares helm/old
  quota 'secrets: "2"' | declares "$new"
  push
  check "a HelmRelease makes a quota" start_pruning helm/old
  uid=$(uid_of budget)
  check "$new applies it too" start_pruning "$new"
  check "the newer loop wins, and removes nothing" has_limits 'secrets: "2", services: "1"'
  check "the HelmRelease's deletion finishes" delete_loop helm/old
  check "$new settles" two_intervals "$new"
  check "the quota survives" survives budget "$uid"
  check "the limit that was left out has gone" has_limits 'secrets: "2"'
  check "nothing writes it in three intervals" is_left_alone resourcequota/budget "$new"
}
