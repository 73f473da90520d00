"""The checks, one family a file. They are pure: a conversation goes in, a verdict comes out."""
