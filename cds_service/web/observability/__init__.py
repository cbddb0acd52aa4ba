"""Request logs, metrics and health checks."""
