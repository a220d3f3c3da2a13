"""The pictures that come with heartlock, drawn by code."""
