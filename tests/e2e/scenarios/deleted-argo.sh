# shellcheck shell=bash
# A higher team's Application is deleted.
check_deletion argo/security tenant
