- id: dfg-check
  name: dfg check
  description: Fail if the commit or push breaks a data flow.
  entry: dfg check --hook
  language: python
  # A deleted file or a changed YAML default can break a flow too, and pre-commit would name neither.
  always_run: true
  pass_filenames: false
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
