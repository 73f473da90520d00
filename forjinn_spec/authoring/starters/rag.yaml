# yaml-language-server: $schema=../schemas/spec.schema.json

# To test your own flow, paste its address from your browser here.
chatflow: 00000000-0000-4000-8000-000000000004

cases:
  - name: Answers from the refund policy
    prompt: Are refunds available?
    expect:
      - sources_contain: 30 days         # The right passage was found,
      - contains: 30 days                # and the answer uses it.
      # With a judge in forjinn.yaml, you can also ask that every claim rests on the sources:
      # - faithful
