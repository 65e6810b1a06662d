name: dfg check
description: Fail a pull request that breaks a data flow, and name the code that it breaks.

inputs:
  base:
    description: The ref that the change will merge into. By default, the pull request's base, or the commit before a push;
      for a new or rewritten branch, the default branch.
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
  path:
    description: The repository to check. It needs its history (`fetch-depth` 0).
    default: .
  with:
    description: The rest of the system, one path a line. Each is a repository, a folder of them, or the TSV of a scan.
    default: ""
  name:
    description: The repository's name in the system, if neither its remote nor its folder tells.
    default: ""
  config:
    description: The system's dfg.toml.
    default: ""
  python:
    description: A Python environment that holds the repository's dependencies. Its packages are read, and never run.
    default: ""
  documented:
    description: The committed list of flows.
    default: ""
  runtime:
    description: Runtime TSVs, one path a line.
    default: ""
  sarif:
    description: A file to write the findings to as SARIF.
    default: ""

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.12"
        update-environment: false

    - name: Install dfg-scan
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/dfg-scan"
        "$RUNNER_TEMP/dfg-scan/bin/pip" install --quiet "$GITHUB_ACTION_PATH"

    - uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/dfg-cache
        key: dfg-${{ runner.os }}-${{ github.sha }}
        restore-keys: dfg-${{ runner.os }}-

    - name: Check
      shell: bash
      env:
        DFG_CACHE_DIR: ${{ runner.temp }}/dfg-cache
        BEFORE: ${{ github.event.before }}
        FORCED: ${{ github.event.forced }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_PATH: ${{ inputs.path }}
        INPUT_WITH: ${{ inputs.with }}
        INPUT_NAME: ${{ inputs.name }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_PYTHON: ${{ inputs.python }}
        INPUT_DOCUMENTED: ${{ inputs.documented }}
        INPUT_RUNTIME: ${{ inputs.runtime }}
        INPUT_SARIF: ${{ inputs.sarif }}
      run: |
        # Before a new branch or tag there is no commit, only zeros. What a forced push replaced is in no clone.
        if [[ "$INPUT_BASE" =~ ^0+$ ]] ||
          [[ "$FORCED" = true && "$INPUT_BASE" = "$BEFORE" && "$GITHUB_REF" != "refs/heads/$DEFAULT_BRANCH" ]]; then
          INPUT_BASE="origin/$DEFAULT_BRANCH"
        fi

        options=()
        add() {
          while read -r value; do
            if [ -n "$value" ]; then options+=("--$1=$value"); fi
          done <<< "$2"
        }
        add base "$INPUT_BASE"
        add with "$INPUT_WITH"
        add name "$INPUT_NAME"
        add config "$INPUT_CONFIG"
        add python "$INPUT_PYTHON"
        add documented "$INPUT_DOCUMENTED"
        add runtime "$INPUT_RUNTIME"
        check() { "$RUNNER_TEMP/dfg-scan/bin/dfg" check "${options[@]}" "$@" -- "$INPUT_PATH"; }

        status=0
        check --format=github || status=$?
        if [ "$status" -le 1 ]; then
          # These runs come from the cache.
          check --format=markdown >> "$GITHUB_STEP_SUMMARY" || [ $? -eq 1 ]
          if [ -n "$INPUT_SARIF" ]; then check --format=sarif "--output=$INPUT_SARIF" || [ $? -eq 1 ]; fi
        fi
        exit "$status"
