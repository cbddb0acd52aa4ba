"""Releases a validated model to a site, or withdraws it."""
