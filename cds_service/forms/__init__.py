"""Form definitions, and validation of submitted answers."""
