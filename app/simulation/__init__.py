"""A lab with no hardware: amplifier, display, participant and cohort."""
