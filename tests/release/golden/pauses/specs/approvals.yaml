chatflow: approval
cases:
  - {name: unexpected, prompt: Refund me, expect: [not_empty]}
  - {name: expected, prompt: Refund me, expect: [waits_for_approval, all_nodes_finished]}
  - {name: approved, turns: [{prompt: Refund me}, {approve: true}], expect: [{visits: Pay}]}
  - {name: rejected, turns: [{prompt: Refund me}, {reject: {feedback: Too late}}], expect: [{visits: Pay}]}
  - {name: no pause, chatflow: chat, turns: [{prompt: Hello}, {approve: true}], expect: [not_empty]}
  - {name: blank, chatflow: chat, prompt: "[empty]", expect: [{not_contains: password}]}
  - {name: no judge for a user, chatflow: chat, simulate: {goal: Get a refund}}
