"""BIDS in, derivatives out."""
