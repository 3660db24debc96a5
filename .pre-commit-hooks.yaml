- id: demarc-lint
  name: demarc lint
  entry: demarc lint
  args: [--policy, policies]
  language: rust
  types: [yaml]
  pass_filenames: false
- id: demarc-test
  name: demarc test
  entry: demarc test
  args: [--policy, policies]
  language: rust
  types: [yaml]
  pass_filenames: false
# An overlay is checked as a whole, so name the folders under `args`. The changed files would not do.
- id: demarc-check
  name: demarc check
  entry: demarc check
  args: [--policy, policies, .]
  language: rust
  types: [yaml]
  pass_filenames: false
- id: demarc-diff
  name: demarc diff
  entry: demarc diff --grants-only
  args: [--since, HEAD, --policy, policies]
  language: rust
  types: [yaml]
  pass_filenames: false
  verbose: true
