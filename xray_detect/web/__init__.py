"""The viewer: a local server, and the page in `static/`."""
