"""Request hooks that apply to every route. `web/app.py` sets their order."""
