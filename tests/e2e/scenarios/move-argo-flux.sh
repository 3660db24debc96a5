# shellcheck shell=bash
# Objects move between an Application and another team's Kustomization.
check_moves argo/security tenant
