"""Database storage for the card log, feedback and expiring values."""
