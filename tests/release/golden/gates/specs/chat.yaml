chatflow: chat
vars: {word: said}
cases:
  - {name: core, tags: core, prompt: Hello, expect: [{contains: "{{ word }}"}]}
  - {name: wrong, prompt: Hello, expect: [{contains: Goodbye}, not_empty]}
  - {name: flaky, prompt: "[flaky]", repeat: 4, must_pass: 2, expect: [{contains: Paris}]}
  - {name: warned, prompt: Hello, expect: [not_empty, {warn: {words: {max: 1}}}]}
  - {name: known, prompt: Hello, known_issue: not built yet, expect: [{contains: Goodbye}]}
  - {name: later, prompt: Hello, skip: waits for the new flow, expect: [not_empty]}
