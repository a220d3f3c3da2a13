"""Finding parameters: by maximum likelihood, or hierarchically. No model is known by name here."""
