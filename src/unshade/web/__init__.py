"""The local page and the HTTP API behind `unshade serve`."""
