# yaml-language-server: $schema=../schemas/spec.schema.json

# To test your own flow, paste its address from your browser here.
chatflow: 00000000-0000-4000-8000-000000000002

always:                                  # Checked on every reply in this file.
  - no_tool_errors

cases:
  - name: Looks an order up before it refunds it
    prompt: Please refund order A-17
    expect:
      - tool_order: [lookup_order, issue_refund]
      - calls_tool: {name: issue_refund, with: {order_id: A-17}}
      - contains: Refunded

  - name: Only asking refunds nothing
    prompt: Where is order B-2?
    expect:
      - contains: shipped
      - never_calls: issue_refund

  - name: Refunds a lost order
    prompt: Please refund order C-3
    mock:                                # These answer in place of the real tools.
      lookup_order: {with: {order_id: C-3}, returns: {status: lost}}
      issue_refund: Refunded
    unmocked: block                      # No other tool may run either.
    expect:
      - contains: lost
      - calls_tool: issue_refund
