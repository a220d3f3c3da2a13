"""The monitor's window and its panels."""
