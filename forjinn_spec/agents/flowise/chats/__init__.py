"""The chats that a server has stored, read from its API or from a file."""
