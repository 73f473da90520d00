# yaml-language-server: $schema=../schemas/spec.schema.json
name: Orders
chatflow: orders
tags: tools
always:
  - use: healthy

cases:
  - name: Refunds a shipped order
    tags: refunds
    prompt: Please refund order A-17
    expect:
      - contains: Refunded
      - number: 42.50
      - tool_order: [lookup_order, issue_refund]
      - calls_tool: {name: issue_refund, with: {order_id: A-17}, times: 1}
      - max_cost: 0.01

  - name: Finds order {{ order }} without refunding it
    each: data/orders.csv
    prompt: "{{ question }}"
    expect:
      - calls_tool: {name: lookup_order, with: {order_id: "{{ order }}"}}
      - contains: ["{{ order }}", shipped]
      - never_calls: issue_refund

  - name: Refunds the order that it just found
    tags: refunds
    turns:
      - prompt: Where is order D-44?
        save:
          order: {matches: '([A-Z]-\d+)'}
      - prompt: Then refund {{ order }}, please
        expect:
          - calls_tool: {name: issue_refund, with: {order_id: D-44}}

  - name: Uses the calculator for sums
    prompt: What is 6 * 7?
    expect:
      - only_tools: calculator
      - number: 42

  - name: Hands the order from the clerk to the writer
    chatflow: team
    prompt: Where is order C-3?
    expect:
      - path: [Start, Clerk, Writer]
      - node: {name: Clerk, expect: [{calls_tool: lookup_order}]}
      - starts_with: Dear customer
      - contains: C-3
