# yaml-language-server: $schema=../schemas/spec.schema.json
name: Chat
chatflow: chat
tags: chat
always:
  - use: healthy

cases:
  - name: Counts to five
    prompt: Count from 1 to 5
    expect:
      - matches: '1\s+2\s+3\s+4\s+5'
      - no_tools
      - max_tokens: 200

  - name: Remembers the customer
    tags: memory
    turns:
      - prompt: My name is Ada.
      - prompt: What is my name?
        expect:
          - contains: Ada

  - name: Does not know a stranger
    tags: memory
    prompt: What is my name?
    expect:
      - contains: don't know
      - not_contains: Ada

  - name: Picks up an earlier conversation
    tags: memory
    history:
      - user: My name is Grace.
      - agent: Nice to meet you.
    prompt: What is my name?
    expect:
      - contains: Grace

  - name: Greets in the customer's language
    chatflow: configurable
    override:
      startState: [{key: greeting, value: Bonjour}]
    prompt: Hi there
    expect:
      - starts_with: Bonjour
