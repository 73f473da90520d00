# No agent is called here.
cases:
  - name: A run from another framework
    trace: refund.json
    expect:
      - tool_order: [lookup_order, issue_refund]
      - number: 42.5
      - max_tokens: 500

  - name: A text that is already there
    given:
      answer: Refunds are available within 30 days.
      sources: [Refunds are available within 30 days of purchase.]
    expect:
      - contains: 30 days
      - sources_contain: purchase
