# shellcheck shell=bash
# A higher team's Kustomization is deleted.
check_deletion security tenant
