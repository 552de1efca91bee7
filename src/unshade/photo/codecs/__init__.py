"""One module for each format, with `decode(file)` and `encode(decoded, notes)`, and their parts.

`decode` calls `check_header` before it touches pixels. `encode` gets only what its format holds,
and adds to `notes` whatever else it must leave out.
"""
