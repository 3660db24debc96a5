# A tag such as v1.2.3 publishes the image and the chart to this repository's packages, and binaries to a release.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]

permissions:
  contents: read

env:
  REGISTRY: ${{ vars.REGISTRY }}

defaults:
  run:
    shell: bash

jobs:
  verify:
    runs-on: ubuntu-24.04
    outputs:
      image: ${{ steps.names.outputs.image }}
      version: ${{ steps.names.outputs.version }}
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - name: Check that the tag, the crate and the chart have one version
        id: names
        run: |
          version=${GITHUB_REF_NAME#v}
          grep -Fx "version = \"$version\"" Cargo.toml
          grep -Fx "version: $version" manifests/chart/Chart.yaml
          grep -Fx "appVersion: $version" manifests/chart/Chart.yaml
          printf '%s\n' "version=$version" "image=${REGISTRY:?set the repository variable REGISTRY}/${GITHUB_REPOSITORY,,}" >>"$GITHUB_OUTPUT"

  check:
    needs: verify
    uses: ./.github/workflows/check.yaml

  image:
    needs: [verify, check]
    strategy:
      matrix:
        include:
          - {arch: amd64, runner: ubuntu-24.04}
          - {arch: arm64, runner: ubuntu-24.04-arm}
    runs-on: ${{ matrix.runner }}
    permissions:
      contents: read
      packages: write
    env:
      ARCH: ${{ matrix.arch }}
      TAG: ${{ needs.verify.outputs.image }}:${{ needs.verify.outputs.version }}-${{ matrix.arch }}
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - name: Build
        run: docker build --tag "$TAG" --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" .
      - name: Run it as confined as the chart does
        run: docker run --rm --read-only --cap-drop ALL --volume "$PWD/policies:/policy:ro" "$TAG" lint --policy /policy
      - name: Push
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          docker login "$REGISTRY" --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          docker push "$TAG"
      - name: Take the binary out of the image
        run: |
          docker cp "$(docker create "$TAG"):/usr/local/bin/demarc" demarc
          tar -czf "demarc-linux-$ARCH.tar.gz" demarc LICENSE
      - uses: actions/upload-artifact@v4
        with:
          name: binary-${{ matrix.arch }}
          path: demarc-linux-*.tar.gz

  publish:
    needs: [verify, image]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      packages: write
    env:
      IMAGE: ${{ needs.verify.outputs.image }}
      VERSION: ${{ needs.verify.outputs.version }}
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - uses: actions/download-artifact@v4
        with: {path: dist, pattern: binary-*, merge-multiple: true}
      - name: Join the architectures under one tag
        run: |
          docker login "$REGISTRY" --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          docker buildx imagetools create --tag "$IMAGE:$VERSION" "$IMAGE:$VERSION-amd64" "$IMAGE:$VERSION-arm64"
      - name: Push the chart, with that image as its default
        run: |
          sed -i "s|^  repository: demarc$|  repository: $IMAGE|" manifests/chart/values.yaml
          grep -Fx "  repository: $IMAGE" manifests/chart/values.yaml
          helm package manifests/chart --destination dist
          helm registry login "$REGISTRY" --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          helm push "dist/demarc-$VERSION.tgz" "oci://$IMAGE/charts"
      - name: Make the release
        run: |
          (cd dist && sha256sum -- *gz >SHA256SUMS)
          flags=(--verify-tag --generate-notes)
          [[ $VERSION != *-* ]] || flags+=(--prerelease)
          gh release create "$GITHUB_REF_NAME" "${flags[@]}" dist/*
