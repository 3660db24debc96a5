# shellcheck shell=bash
# Installs what the steps need on Debian or Ubuntu, beyond what scripts/tool-path fetches when it is first asked.

as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }

has_package_lists=false
update_package_lists() {
  if ! $has_package_lists; then as_root apt-get update --quiet; fi
  has_package_lists=true
}

is_installed() { [[ $(dpkg-query --show --showformat '${db:Status-Status}' "$1" 2>/dev/null) == installed ]]; }

# Debian starts a package's services unless policy-rc.d forbids it.
install_packages() (
  if [[ ! -e /usr/sbin/policy-rc.d ]]; then
    trap 'as_root rm -f /usr/sbin/policy-rc.d' EXIT
    printf '#!/bin/sh\nexit 101\n' | as_root install /dev/stdin /usr/sbin/policy-rc.d
  fi
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install --quiet --yes --no-install-recommends "$@"
)

# Prometheus is unpacked and not installed, which would leave the machine with a service.
unpack_prometheus() (
  rm -rf .tools/prometheus
  mkdir -p .tools/prometheus
  cd .tools/prometheus || exit
  # In newer releases, promtool is a package of its own.
  { echo prometheus && apt-cache pkgnames promtool; } | xargs apt-get download --quiet
  for package in ./*.deb; do dpkg --extract "$package" .; done
)

# set_up [PACKAGE...]: installs what is missing, with these further packages, and puts it on PATH.
set_up() {
  local package missing=()
  for package; do is_installed "$package" || missing+=("$package"); done
  [[ -n $(type -P chromium chromium-browser google-chrome) ]] || missing+=(chromium)
  type -P buildah >/dev/null || missing+=(buildah)
  if ((${#missing[@]} > 0)); then
    update_package_lists
    install_packages "${missing[@]}"
  fi

  PATH=$PATH:$PWD/.tools/prometheus/usr/bin
  if ! type -P prometheus promtool >/dev/null; then
    update_package_lists
    unpack_prometheus
  fi

  if ! python3 -c 'import yaml' 2>/dev/null; then
    python3 -m venv .tools/python
    .tools/python/bin/pip install --quiet PyYAML
    PATH=$PWD/.tools/python/bin:$PATH
  fi
}
