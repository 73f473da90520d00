# yaml-language-server: $schema=../schemas/spec.schema.json
name: Policies
tags: retrieval

cases:
  - name: Quotes the refund period
    chatflow: rag
    prompt: Are refunds available?
    reference: Refunds are available within 30 days of purchase.
    expect:
      - visits: Search
      - sources_contain: 30 days
      - rouge: {at_least: 0.8}
      - no_prices

  - name: Looks the policy up when asked
    chatflow: policy
    prompt: What is the policy on refunds available?
    expect:
      - calls_tool: policies
      - source_count: {min: 1}
      - contains: 30 days
