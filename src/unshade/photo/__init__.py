"""Reading and writing photos, with their depth, alpha, profile and metadata."""

from unshade.photo.formats import FORMATS, MAX_PIXELS, SUFFIXES, FormatName, PhotoError
from unshade.photo.naming import find_photos, is_result, result_path, result_suffix, without_mark
from unshade.photo.photo import Photo
from unshade.photo.reading import read, read_mask
from unshade.photo.writing import Encoded, Written, encode, write

__all__ = [
    "FORMATS",
    "MAX_PIXELS",
    "SUFFIXES",
    "Encoded",
    "FormatName",
    "Photo",
    "PhotoError",
    "Written",
    "encode",
    "find_photos",
    "is_result",
    "read",
    "read_mask",
    "result_path",
    "result_suffix",
    "without_mark",
    "write",
]
