chatflow: 00000000-0000-4000-8000-000000000002
cases:
  - prompt: Where is order A-17?
    expect:
      - names_order: A
      - not: {names_order: B}
