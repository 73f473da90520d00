"""From files to a plan: positioned trees, the schema, templates and the compiler. Nothing here uses the network."""
