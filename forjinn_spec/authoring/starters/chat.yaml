# yaml-language-server: $schema=../schemas/spec.schema.json

# To test your own flow, paste its address from your browser here.
chatflow: 00000000-0000-4000-8000-000000000001

cases:
  - name: Counts to five
    prompt: Count from 1 to 5            # What the user says.
    expect:                              # What must be true of the reply. See: forjinn-spec checks
      - contains: [1, 5]
      - not_contains: sorry

  - name: Remembers a name
    turns:                               # One conversation, turn by turn.
      - prompt: My name is Ada.
      - prompt: What is my name?
        expect:
          - contains: Ada
