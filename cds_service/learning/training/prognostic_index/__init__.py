"""The `prognostic-index` method."""
