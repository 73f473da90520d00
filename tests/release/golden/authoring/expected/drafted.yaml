chatflow: orders
cases:
  - name: Please refund order A-17
    prompt: Please refund order A-17
    expect:
      - contains: "42.5"
      - contains: {text: shipped, whole_word: true}
      - not_contains: not shipped
      - calls_tool: {name: lookup_order, with: {order_id: A-17}}
      - calls_tool: {name: issue_refund, with: {order_id: A-17, amount: 42.5}}
      - tool_order: [lookup_order, issue_refund]
      - path: [Start, Order Agent]
      - max_tokens: 700
      - max_seconds: 15

  - name: Remembers
    chatflow: chat
    turns:
      - prompt: My name is Ada.
        expect:
          - contains: is Ada
          - path: [Start, Assistant]
          - max_tokens: 300
          - max_seconds: 15
      - prompt: What is my name?
        expect:
          - contains: is Ada
          - path: [Start, Assistant]
          - max_tokens: 300
          - max_seconds: 15
