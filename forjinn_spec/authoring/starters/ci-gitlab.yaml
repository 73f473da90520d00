# Under Settings > CI/CD > Variables, set FORJINN_SPEC_SOURCE to where forjinn-spec installs from
# (git+ and the address of its repository), and a masked FORJINN_API_KEY if your flows have a key.
# If this file is not your .gitlab-ci.yml, list it there under `include:`.
agent-tests:
  image: python:3.12
  script:
    - pip install "${FORJINN_SPEC_SOURCE:?set this variable in the settings of the project}"
    - forjinn-spec run specs/ --junit reports/junit.xml --html reports/report.html
  artifacts:
    when: always
    paths: [reports/]
    reports:
      junit: reports/junit.xml
