"""The `logistic-risk` method."""
