"""Where replies come from: a server, a recording, or a trace made elsewhere."""
