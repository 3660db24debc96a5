# shellcheck shell=bash
# A team replaces its HelmRelease by an Application.
check_change_of_tool argo/tenant
