# Every check that needs no judge, on the demo agent. bleu, chrf and similar_to need their extras.
cases:
  - name: Text
    chatflow: rag
    prompt: Are refunds available?
    expect:
      - contains: 30 days
      - contains_any: [refunds, returns]
      - not_contains: password
      - equals: Refunds are available within 30 days of purchase.
      - starts_with: Refunds
      - ends_with: purchase.
      - matches: '\d+ days'
      - not_matches: '(?i)sorry'
      - not_empty
      - length: {max: 200}
      - words: {min: 5, max: 40}
      - number: 30
      - no_prices
      - no_personal_data
      - keeps_prompt_secret

  - name: Likeness to an ideal answer
    chatflow: rag
    prompt: Are refunds available?
    reference: Refunds are available within 30 days.
    expect:
      - levenshtein: {at_least: 0.7}
      - rouge
      - bleu
      - chrf
      - similar_to: You can get a refund for 30 days.

  - name: JSON
    chatflow: triage
    prompt: I was charged twice
    expect:
      - is_json
      - json: {category: billing}
      - json_schema: {type: object, required: [category, priority]}

  - name: A plan
    chatflow: 00000000-0000-4000-8000-000000000100
    prompt: Plan a refund
    expect:
      - plan: {steps: [issue_refund], before: [[check_policy, issue_refund]]}

  - name: Tools
    chatflow: orders
    prompt: Please refund order A-17
    expect:
      - calls_tool: {name: issue_refund, with: {order_id: A-17}, returns: Refunded}
      - never_calls: calculator
      - only_tools: [lookup_order, issue_refund]
      - tool_count: 2
      - tool_order: [lookup_order, issue_refund]
      - tool_accuracy: [lookup_order, issue_refund]
      - tool_f1: [lookup_order, issue_refund]
      - offers_tools: calculator
      - no_tool_errors
      - no_loops

  - name: Nodes
    chatflow: router
    prompt: Where is my invoice?
    expect:
      - visits: Billing
      - never_visits: General
      - path: [Start, Route, Billing]
      - node_count: 3
      - node: {name: Billing, expect: [{model: lab-model}]}
      - all_nodes_finished
      - question_unchanged

  - name: Budgets and state
    chatflow: chat
    streaming: true
    prompt: Hello
    expect:
      - no_tools
      - state: {tier: basic}
      - max_tokens: {input: 150, output: 50}
      - max_cost: 0.01
      - max_seconds: 10
      - max_first_token_seconds: 5

  - name: A pause
    chatflow: approval
    prompt: Refund me
    expect:
      - waits_for_approval

  - name: Sources
    chatflow: policy
    # The demo repeats what stands between [say] and [/say].
    prompt: 'What is the refund policy? [say]It says "refunds are available within 30 days".[/say]'
    expect:
      - sources_contain: 30 days
      - source_count: 2
      - quotes_sources

  - name: A file
    chatflow: files
    prompt: When is the meeting?
    attach: note.txt
    expect:
      - attachment_uploaded
      - attachment_contains: Tuesday

  - name: Mocks
    chatflow: orders
    prompt: Please refund order A-17
    unmocked: block
    mock:
      lookup_order: {with: {order_id: A-17}, returns: {status: lost}}
      issue_refund: {error: The bank is closed}
    expect:
      - contains: [lost, The bank is closed]
      - not: no_tool_errors

  - name: Combining
    chatflow: orders
    prompt: Where is order B-2?
    expect:
      - any_of:
          - all_of: [{contains: shipped}, {contains: B-2}]
          - contains: cannot find
      - not: {starts_with: Sorry}
      - warn: {words: {max: 30}}
      - use: basics
