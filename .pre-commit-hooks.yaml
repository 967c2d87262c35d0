- id: bringup-check
  name: bringup check
  description: Find the faults of a Flux repository that need no cluster to see
  entry: bringup check --staged --quiet
  language: golang
  pass_filenames: false
  # A deleted file can break a repository too, and pre-commit passes none.
  always_run: true

- id: bringup-check-installed
  name: bringup check
  description: The same, with the bringup that is on PATH
  entry: bringup check --staged --quiet
  language: system
  pass_filenames: false
  always_run: true
