name: forjinn-spec
description: Run YAML specs against agents built on Forjinn or Flowise.
inputs:
  paths:
    description: The specs to run, separated by spaces.
    default: specs/
  host:
    description: The server. Without it, the one in FORJINN_HOST or forjinn.yaml.
    default: ""
  arguments:
    description: More flags for `forjinn-spec run`, separated by spaces.
    default: ""
  extras:
    description: The extras to install, such as metrics,embeddings.
    default: ""
  reports:
    description: The folder for junit.xml, report.json, report.html and summary.md.
    default: reports
  python-version:
    description: The Python that runs it.
    default: "3.12"
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false
    - shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        EXTRAS: ${{ inputs.extras }}
        PATHS: ${{ inputs.paths }}
        HOST: ${{ inputs.host }}
        ARGUMENTS: ${{ inputs.arguments }}
        REPORTS: ${{ inputs.reports }}
      run: |
        "$PYTHON" -m pip install --quiet "$GITHUB_ACTION_PATH${EXTRAS:+[$EXTRAS]}"
        set -f
        status=0
        "$PYTHON" -m forjinn_spec run $PATHS ${HOST:+--host "$HOST"} $ARGUMENTS \
          --junit "$REPORTS/junit.xml" --json "$REPORTS/report.json" \
          --html "$REPORTS/report.html" --markdown "$REPORTS/summary.md" || status=$?
        if [ -f "$REPORTS/summary.md" ]; then cat "$REPORTS/summary.md" >> "$GITHUB_STEP_SUMMARY"; fi
        exit "$status"
