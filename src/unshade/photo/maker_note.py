"""Moves a maker note out of a TIFF file, where it may lie megabytes from the start.

Canon, Sony, Panasonic and others write the note as a tag directory whose offsets count from the
start of the file. Apple, Fujifilm and Nikon count from the note itself, and need no change.
"""

import struct

from unshade.photo.exif import HEADERS, Directories, Field

_LONGEST_SIGNATURE = 20  # bytes before the note's directory, such as "SONY DSC \0\0\0"
_LONGEST_GAP = 16  # bytes between that directory and its first value


def moved(file: Directories, note: Field, offset: int) -> bytes:
    """The note's bytes as they must be when it starts at `offset`."""
    content = bytearray(note.value)
    pointers = _absolute_pointers(file, note)
    # Canon ends the note with a TIFF header and the note's own offset.
    if content[-8:-4] in HEADERS and pointers:
        pointers.append(note.offset + len(content) - 4)
    for at in pointers:
        value = (file.integer(at, 4) + offset - note.offset) % 2**32
        struct.pack_into(file.order + "I", content, at - note.offset, value)
    return bytes(content)


def _absolute_pointers(file: Directories, note: Field) -> list[int]:
    """Where the note holds offsets from the start of the file.

    They are known by the values that they point to, which start right after the directory.
    """
    end = note.offset + len(note.value)
    for start in range(note.offset, note.offset + _LONGEST_SIGNATURE + 1, 2):
        after = start + 2 + 12 * file.integer(start, 2)
        if after > end:
            continue
        fields = [f for f in file.read(start, big=False).values() if len(f.value) > 4]
        if fields and 0 <= min(field.offset for field in fields) - after <= _LONGEST_GAP:
            return [field.entry + 8 for field in fields if field.offset < end]
    return []
