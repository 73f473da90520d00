chatflow: ordrs
timeout: 0
cases:
  - prompt: a
    repeat: 2
    must_pass: 3
    expect: [not_empty]
  - prompt: b
    turns: [{prompt: c}]
    expect: [{not: {contains: [a, b]}}, {use: polit}, {length: {}}, {faithful: {at_least: 80}}]
  - prompt: d
    attach: gone.txt
    answer: e
    expect: [{matches: '('}, {json_schema: {requierd: [a]}}, {no_tools: false}, {facts_match: best}]
  - turns: [{prompt: f}, {approve: no}]
    expect: []
  - prompt: g
