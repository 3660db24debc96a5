# shellcheck shell=bash
# Objects move between two teams' Applications.
check_moves argo/platform argo/security
