# shellcheck shell=bash
# Objects move between two teams' Kustomizations.
check_moves platform security
