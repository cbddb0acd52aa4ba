"""Each module defines a Typer `app`, which `cli/app.py` adds to the command line."""
