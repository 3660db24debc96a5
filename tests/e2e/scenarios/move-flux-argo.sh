# shellcheck shell=bash
# Objects move between a team's Kustomization and its Application, which write as one account.
check_moves platform argo/platform
