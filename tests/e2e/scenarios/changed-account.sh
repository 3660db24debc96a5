# shellcheck shell=bash disable=SC2154
# A loop that takes a lower team's account is not overruled by what it declared before.
start_sharing

quota 'secrets: "1", services: "1"' | declares security
push
check "a loop applies a quota as security" start_pruning security

on_loop security patch --type merge --patch '{"spec": {"serviceAccountName": "platform"}}' >/dev/null
quota 'secrets: "2"' | declares security
push
check "it applies a commit as the platform" two_intervals security
check "the quota is as it now declares it" has_limits 'secrets: "2"'
check "nothing writes it in three intervals" is_left_alone resourcequota/budget security
