"""How each kind of node in a trace is read. `node_kinds` says which reader serves which kind."""
