"""A study as one HTML page. Start at `page.py`, which fills in the files in `templates/`."""
