"""Help with writing cases, and with knowing whether to trust them."""
