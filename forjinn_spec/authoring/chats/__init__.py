"""Making cases from the chats of real users."""
