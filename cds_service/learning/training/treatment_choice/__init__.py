"""The `plsr-treatment-choice` method."""
