"""A session's processes, joined."""
