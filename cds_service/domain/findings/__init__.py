"""The typed reasons and next steps that a `Finding` holds instead of text."""
