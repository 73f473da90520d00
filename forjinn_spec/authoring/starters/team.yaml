# yaml-language-server: $schema=../schemas/spec.schema.json

# Checks the hand-off from one agent to the next.
# To test your own flow, paste its address from your browser here.
chatflow: 00000000-0000-4000-8000-000000000018

cases:
  - name: The clerk finds the order, and the writer tells the customer
    prompt: Where is order C-3?
    expect:
      - path: [Start, Clerk, Writer]
      - node:                            # Checks on one agent alone.
          name: Clerk
          expect:
            - calls_tool: {name: lookup_order, with: {order_id: C-3}}
      - node:
          name: Writer
          expect:
            - no_tools
            - contains: [C-3, shipped]   # What the clerk found came through.
      - starts_with: Dear customer
