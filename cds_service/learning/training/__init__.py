"""The four training methods."""
