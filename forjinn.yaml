# yaml-language-server: $schema=schemas/settings.schema.json

# The built-in demo agent. To run the same specs on the real server of tests/lab, set FORJINN_HOST.
host: demo

chatflows:
  chat: 00000000-0000-4000-8000-000000000001
  orders: 00000000-0000-4000-8000-000000000002
  policy: 00000000-0000-4000-8000-000000000003
  rag: 00000000-0000-4000-8000-000000000004
  router: 00000000-0000-4000-8000-000000000005
  approval: 00000000-0000-4000-8000-000000000006
  booking: 00000000-0000-4000-8000-000000000007
  triage: 00000000-0000-4000-8000-000000000008
  files: 00000000-0000-4000-8000-000000000011
  guarded: 00000000-0000-4000-8000-000000000015
  configurable: 00000000-0000-4000-8000-000000000016
  team: 00000000-0000-4000-8000-000000000018

# For a million tokens.
prices:
  lab-model: {input: 2.5, output: 10}

check_sets:
  healthy:
    - all_nodes_finished
    - no_tool_errors
    - max_seconds: 30
