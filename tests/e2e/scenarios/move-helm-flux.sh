# shellcheck shell=bash
# Objects move between a team's HelmRelease and its Kustomization, which write as one account.
check_moves helm/chart tenant
