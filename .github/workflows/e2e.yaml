# Runs `make e2e` and the rolling restart on kind, with the published Istio and Flux and an image from the Dockerfile.
# The scenarios that send requests run a second time, in ambient mode.
name: End to end

on:
  pull_request:
  push:
    branches: [main]
  workflow_dispatch:
    inputs:
      istio:
        description: Another version of Istio, such as 1.31.0
      flux:
        description: Another version of Flux, such as 2.9.1

permissions:
  contents: read

concurrency:
  group: e2e-${{ github.ref }}
  cancel-in-progress: true

env:
  ISTIO_VERSION: ${{ inputs.istio || '1.30.3' }}
  FLUX_VERSION: ${{ inputs.flux || '2.9.0' }}
  GATEWAY_API_VERSION: 1.5.1
  E2E_IMAGE: demarc:e2e

defaults:
  run:
    shell: bash

jobs:
  kind:
    name: kind (${{ matrix.mode }})
    strategy:
      fail-fast: false
      matrix:
        include:
          - mode: sidecar
            profile: minimal
            enrollment: istio-injection=enabled
          - mode: ambient
            profile: ambient
            enrollment: istio.io/dataplane-mode=ambient
            scenarios: route timeout deny-all refused-commit stamps rejecting-proxy waypoint
    env:
      E2E_ENROLLMENT: ${{ matrix.enrollment }}
      SCENARIOS: ${{ matrix.scenarios }}
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - name: Build the image, and take the binary out of it
        run: |
          docker build --tag "$E2E_IMAGE" .
          docker cp "$(docker create "$E2E_IMAGE"):/usr/local/bin/demarc" "$RUNNER_TEMP/demarc"
          echo "DEMARC=$RUNNER_TEMP/demarc" >>"$GITHUB_ENV"
      - uses: helm/kind-action@v1
        with: {cluster_name: e2e}
      - run: kind load docker-image "$E2E_IMAGE" --name e2e
      - name: Install the Gateway API's CRDs, for waypoints
        if: matrix.mode == 'ambient'
        run: |
          kubectl apply --server-side \
            -f "https://github.com/kubernetes-sigs/gateway-api/releases/download/v$GATEWAY_API_VERSION/standard-install.yaml"
      - name: Install Istio, with strict mTLS and the deny-all
        run: |
          curl --fail --silent --show-error --location --retry 3 \
            "https://github.com/istio/istio/releases/download/$ISTIO_VERSION/istioctl-$ISTIO_VERSION-linux-amd64.tar.gz" |
            tar -xzC "$RUNNER_TEMP"
          "$RUNNER_TEMP/istioctl" install --skip-confirmation --set profile=${{ matrix.profile }}
          kubectl apply -f manifests/baseline --selector demarc.dev/baseline=mesh
      - name: Install Flux
        run: |
          kubectl apply --server-side -f "https://github.com/fluxcd/flux2/releases/download/v$FLUX_VERSION/install.yaml"
          kubectl wait deployments --all --namespace flux-system --for condition=Available --timeout 5m
      - run: make e2e
      - run: tests/e2e/restart
        if: matrix.mode == 'sidecar'
      - name: Show what the cluster saw
        if: failure()
        run: |
          kubectl get pods --all-namespaces
          kubectl logs deployment/istiod --namespace istio-system --tail 200
          kubectl logs deployment/kustomize-controller --namespace flux-system --tail 200
