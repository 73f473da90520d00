chatflow: orders
vars: {order: B-2}
cases:
  - name: Looks it up
    prompt: Where is order {{ order }}?
    expect: [{contains: shipped}, {calls_tool: lookup_order}]
  - name: Saves and refunds
    turns:
      - prompt: Where is order D-44?
        save:
          found: {matches: '([A-Z]-\d+)'}
      - prompt: Refund {{ found }}
    expect: [{tool_order: [lookup_order, issue_refund]}]
  - name: Lax
    prompt: Where is order A-1?
    expect: [not_empty]
