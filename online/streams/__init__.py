"""Lab Streaming Layer: finding streams, inlets, markers and control."""
