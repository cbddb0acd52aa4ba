"""The immutable types that parsing, clinical logic and advice share."""
