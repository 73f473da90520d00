# In the repository's settings, set the variable FORJINN_SPEC_SOURCE to where forjinn-spec installs from
# (git+ and the address of its repository), and the secret FORJINN_API_KEY if your flows have a key.
name: Agent tests
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read
jobs:
  specs:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install "${FORJINN_SPEC_SOURCE:?set this variable in the settings of the repository}"
        env:
          FORJINN_SPEC_SOURCE: ${{ vars.FORJINN_SPEC_SOURCE }}
      - run: forjinn-spec run specs/ --junit reports/junit.xml --html reports/report.html --markdown reports/summary.md
        env:
          FORJINN_API_KEY: ${{ secrets.FORJINN_API_KEY }}
      - if: always() && hashFiles('reports/summary.md') != ''
        run: cat reports/summary.md >> "$GITHUB_STEP_SUMMARY"
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: agent-tests
          path: reports/
