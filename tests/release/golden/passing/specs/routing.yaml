# yaml-language-server: $schema=../schemas/spec.schema.json
name: Routing
chatflow: router
tags: routing

cases:
  - name: Sends invoice questions to billing
    prompt: Where is my invoice?
    expect:
      - path: [Start, Route, Billing]
      - starts_with: "Billing:"

  - name: Keeps small talk away from billing
    prompt: Hello
    expect:
      - visits: General
      - never_visits: Billing
      - equals: Ask me about invoices.

  - name: Files a double charge under billing
    chatflow: triage
    prompt: I was charged twice
    expect:
      - json: {category: billing}
      - json_schema:
          type: object
          required: [category, priority]
          properties:
            priority: {type: integer, minimum: 1, maximum: 3}
