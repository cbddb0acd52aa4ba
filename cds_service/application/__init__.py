"""Use cases. They import no web framework."""
