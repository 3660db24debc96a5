# shellcheck shell=bash
# Objects move between a HelmRelease and another team's Application.
check_moves helm/chart argo/platform
