"""Self-harm signals and drug safety checks."""
