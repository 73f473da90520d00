# yaml-language-server: $schema=../schemas/spec.schema.json
name: Approvals
chatflow: approval
tags: [approval, refunds]

cases:
  - name: Pays only after a person approves
    turns:
      - prompt: Refund me
        expect:
          - waits_for_approval
          - never_visits: Pay
      - approve: true
        expect:
          - calls_tool: {name: Pay, with: {amount: 42.5}}
          - contains: Refunded

  - name: Pays nothing when a person rejects
    turns:
      - prompt: Refund me
      - reject: {feedback: The parcel was signed for.}
    expect:
      - never_visits: Pay
      - equals: No refund was made.

  - name: An agent asks before it refunds
    chatflow: guarded
    turns:
      - prompt: Please refund order A-17
        expect:
          - calls_tool: lookup_order
          - never_calls: issue_refund
      - approve: true
        expect:
          - calls_tool: issue_refund
          - contains: Refunded 42.5
