"""Stage 2: assesses the patients of each partition."""
