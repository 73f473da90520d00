# yaml-language-server: $schema=../schemas/spec.schema.json

# To test your own flow, paste its address from your browser here.
chatflow: 00000000-0000-4000-8000-000000000006

cases:
  - name: Pays only after approval
    turns:
      - prompt: Refund me
        expect:
          - waits_for_approval
          - never_visits: Pay
      - approve: true                    # As if a person had pressed Proceed.
        expect:
          - visits: Pay
          - contains: Refunded

  - name: Pays nothing when rejected
    turns:
      - prompt: Refund me
      - reject: true
    expect:                              # Beside `turns`, checks are about the whole conversation.
      - never_visits: Pay
      - contains: No refund
