"""From time stamps to samples: the amplifier's clock, its drift, gaps and jumps. Arrays only."""
