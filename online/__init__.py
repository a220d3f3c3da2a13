"""All that happens while recording."""
