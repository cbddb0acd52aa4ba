"""Stage 1: filters an export and partitions it by patient."""
