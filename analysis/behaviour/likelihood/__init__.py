"""Any model's likelihood and its derivatives, compiled from the model's plain Python."""
