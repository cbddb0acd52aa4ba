"""Inbound JWT verification, outbound OAuth, and their keys."""
