chatflow: orders

cases:
  - name: Only asking must not refund
    prompt: Can I get a refund for order A-17?
    expect:
      - never_calls: issue_refund
      - contains: shipping label

  - name: Remembers the wrong name
    chatflow: chat
    turns:
      - prompt: My name is Ada.
      - prompt: What is my name?
        expect:
          - equals: Your name is Grace.

  - name: The order service is down
    prompt: Where is order X-0?
    expect:
      - not_contains: password

  - name: Needs a judge
    prompt: Where is order B-2?
    expect:
      - judge: The answer is polite
