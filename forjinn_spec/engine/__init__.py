"""From a plan to results: conversations, checks, repeats and workers."""
