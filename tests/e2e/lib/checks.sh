# shellcheck shell=bash
# Checks, their count, and the clean-up that ends every run.

work=$(mktemp -d)
patience=${E2E_TIMEOUT:-180}
undo_steps=()
touch "$work/results"

heading() { printf '\n# %s\n' "$1"; }
indent() { sed 's/^/       /'; }
record() { printf '%-6s %s\n' "$1" "$2" | tee -a "$work/results"; }
count() { grep -c "^$1" "$work/results" || true; }

# Ends a run that has changed nothing yet.
refuse() {
  echo "e2e: $1" >&2
  exit 2
}

# check CLAIM COMMAND...: a failure shows the command's output and ends the shell, since later checks build on this one.
# `set -e` does not reach into COMMAND, so a function must return its own failures.
check() {
  local output
  if output=$("${@:2}" 2>&1); then
    record ok "$1"
  else
    record FAILED "$1"
    indent <<<"$output"
    exit 1
  fi
}

# skip WHY: ends a scenario that this cluster cannot run.
skip() {
  record skip "$1"
  exit 0
}

# eventually COMMAND...: tries until it succeeds, and shows only the last try's output.
eventually() {
  local output deadline=$((SECONDS + patience))
  until output=$("$@" 2>&1); do
    if ((SECONDS >= deadline)); then
      printf 'Gave up after %s s on: %s\n%s\n' "$patience" "$*" "$output" >&2
      return 1
    fi
    sleep 1
  done
}

# holds FILTER COMMAND...: the jq filter is true of the JSON that the command prints.
holds() {
  local json
  json=$("${@:2}") || return
  [[ $(jq "$1" <<<"$json") == true ]] && return
  printf 'Expected: %s\nGot: %s\n' "$1" "$json"
  return 1
}

# At a terminal, asks before the first change.
confirm() {
  [[ -t 0 ]] || return 0
  local answer
  read -r -p $'\nGo on? [y/N] ' answer
  [[ $answer == [yY]* ]] || refuse "nothing was changed."
}

# on_exit FUNCTION: the last one given runs first. Give it before making the change, which may fail halfway.
on_exit() { undo_steps=("$1" ${undo_steps[@]+"${undo_steps[@]}"}); }

finish() {
  local status=$? step
  trap '' INT TERM HUP
  if ((${#undo_steps[@]} > 0)); then
    ((status == 0 || $(count FAILED) > 0)) || record FAILED "the run stopped early, with status $status"
    heading "Clean up"
    for step in "${undo_steps[@]}"; do "$step" || record FAILED "$step"; done
    printf '\n%d passed, %d failed, %d skipped\n' "$(count ok)" "$(count FAILED)" "$(count skip)"
    status=$(($(count FAILED) > 0))
  fi
  rm -rf "$work"
  exit "$status"
}
trap finish EXIT
trap 'exit 130' INT TERM HUP
