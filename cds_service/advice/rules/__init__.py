"""Decides the findings, as typed values. No rule renders or reads text."""
