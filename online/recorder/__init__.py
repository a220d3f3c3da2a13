"""The only owner of a recording."""
