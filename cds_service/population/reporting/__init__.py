"""Stage 3: writes the worklist, summary and report."""
