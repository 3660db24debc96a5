# shellcheck shell=bash
# A team replaces its HelmRelease by a Kustomization.
check_change_of_tool tenant
