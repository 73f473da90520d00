# For contributors: `make hooks` installs these. The hook that we offer to users is in .pre-commit-hooks.yaml.
repos:
  - repo: local
    hooks:
      - id: lint
        name: Style and layers
        entry: make lint
        language: system
        types: [python]
        pass_filenames: false
      - id: types
        name: Types
        entry: make types
        language: system
        files: ^forjinn_spec/.*\.py$
        pass_filenames: false
      - id: generated
        name: Generated files
        entry: make generated
        language: system
        files: ^(forjinn_spec|examples)/
        pass_filenames: false
