# shellcheck shell=bash
# The newer of a team's two HelmReleases is deleted, and the other learns of it only by correcting drift.
check_deletion helm/newer helm/older
