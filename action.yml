name: demarc
description: Lints and tests a demarc policy, checks manifests against it, and sums up what a change of it grants.

inputs:
  policy:
    description: The policy's folder. With several, one to a line, each patches those before it.
    default: policies
  cases:
    description: Files or folders of cases for `demarc test`, one to a line.
  manifests:
    description: Files or folders for `demarc check`, one to a line.
  as:
    description: The user that applies those manifests, such as system:serviceaccount:shop:flux.
  namespace:
    description: The namespace of those manifests that name none.
  old:
    description: The same files or folders in a checkout of the base branch, one to a line. Without them, every object counts as new.
  sources:
    description: The folders that hold sources from elsewhere, each as NAME=DIR, one to a line.
  values-from:
    description: Files or folders of ConfigMaps and Secrets that loops take values from, one to a line.
  fail-on-unrendered:
    description: Fail if a loop or a chart needs something that is not in the files.
    default: "false"
  base:
    description: The folders of the policy before the change, for `demarc diff`.
  fail-on-widening:
    description: Fail if the change may allow more.
    default: "false"

runs:
  using: composite
  steps:
    - name: Build demarc, unless it is installed
      shell: bash
      run: command -v demarc || cargo install --locked --debug --path "$GITHUB_ACTION_PATH"
    # The inputs go through the environment, so that none is read as shell code.
    - name: Run demarc
      shell: bash
      run: '"$GITHUB_ACTION_PATH/scripts/action"'
      env:
        POLICY: ${{ inputs.policy }}
        CASES: ${{ inputs.cases }}
        MANIFESTS: ${{ inputs.manifests }}
        WRITER: ${{ inputs.as }}
        NAMESPACE: ${{ inputs.namespace }}
        OLD: ${{ inputs.old }}
        SOURCES: ${{ inputs.sources }}
        VALUES_FROM: ${{ inputs.values-from }}
        FAIL_ON_UNRENDERED: ${{ inputs.fail-on-unrendered }}
        BASE: ${{ inputs.base }}
        FAIL_ON_WIDENING: ${{ inputs.fail-on-widening }}
