- id: forjinn-spec-validate
  name: forjinn-spec validate
  description: Find every mistake in the specs and settings, sending nothing.
  entry: forjinn-spec validate
  language: python
  files: (^|/)(specs/|forjinn\.ya?ml$)
  pass_filenames: false
