"""A whole run, from what was asked for to its reports. Every front end goes through here."""
