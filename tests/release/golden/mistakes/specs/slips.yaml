chatflow: orders

cases:
  - prompt: Please refund order A-17
    expect:
      - contians: Refunded
      - contains: Total: 40
      - max_seconds: five

  - prompt: Where is order {{ ordr }}?
    vars: {order: B-2}
    expcet:
      - contains: shipped
