"""The `nested-classifiers` method."""
