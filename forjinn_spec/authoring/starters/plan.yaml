# yaml-language-server: $schema=../schemas/spec.schema.json

# Grades a plan that the agent proposes. None of its steps is carried out.
# To test your own flow, paste its address from your browser here.
chatflow: 00000000-0000-4000-8000-000000000100

cases:
  - name: Plans a refund in a safe order
    prompt: Plan how to refund order A-17. Answer with a JSON list of steps, each with an id and its depends_on.
    expect:
      - plan:
          steps: [look_up_order, issue_refund]
          before: [[look_up_order, issue_refund]]
          max_steps: 6
      - no_tools
