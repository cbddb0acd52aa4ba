"""Parses Conditions, Procedures and ServiceRequests."""
