"""Turns the face tags and other regions in XMP along with the picture.

Regions refer to the pixels as they are stored, so storing those upright moves every one of them.
"""

import re
from contextlib import suppress
from xml.dom import minidom
from xml.parsers.expat import ExpatError

from unshade.photo import xmp
from unshade.photo.pixels import upright_point

# The Metadata Working Group's (Lightroom, digiKam, Apple, Picasa) and ACDSee's.
_AREAS = ("http://ns.adobe.com/xmp/sType/Area#", "http://ns.acdsee.com/sType/Area#")
_MICROSOFT = "http://ns.microsoft.com/photo/1.2/t/Region#"
_IPTC = "http://iptc.org/std/Iptc4xmpExt/2008-02-29/"
_DIMENSIONS = "http://ns.adobe.com/xap/1.0/sType/Dimensions#"
_WIDTH_AND_HEIGHT = (
    *((area, "w", "h") for area in _AREAS),
    (_IPTC, "rbW", "rbH"),
    ("http://ns.adobe.com/exif/1.0/", "PixelXDimension", "PixelYDimension"),
    ("http://ns.adobe.com/tiff/1.0/", "ImageWidth", "ImageLength"),
    ("http://ns.adobe.com/tiff/1.0/", "XResolution", "YResolution"),
)
_Fields = dict[tuple[str | None, str | None], minidom.Attr | minidom.Text]


def turn_regions(packet: bytes, orientation: int, size: tuple[int, int]) -> bytes:
    """The packet for the upright picture. `size` is the stored width and height."""
    names = rb"Area#|Region|PixelXDimension|ImageWidth|XResolution"
    if orientation == 1 or not re.search(names, packet):
        return packet
    try:
        document = xmp.parse(packet)
    except ExpatError:  # then no other program finds regions in it either
        return packet
    for element in document.getElementsByTagName("*"):
        with suppress(ValueError):  # a coordinate that is not a number
            _turn(element, orientation, size)
    return xmp.serialise(document)


def _turn(element: minidom.Element, orientation: int, size: tuple[int, int]) -> None:
    fields = _fields(element)

    def number(space: str, name: str) -> float:
        return float(_text(fields, space, name) or 0)

    def put(space: str, names: tuple[str, str], values: tuple[float, float]) -> None:
        for name, value in zip(names, values, strict=True):
            fields[space, name].nodeValue = f"{value:.8g}"

    for space in _AREAS:  # x and y are the centre
        if (space, "x") in fields and (space, "y") in fields:
            frame = size if _text(fields, space, "unit") == "pixel" else (1, 1)
            centre = upright_point(number(space, "x"), number(space, "y"), orientation, frame)
            put(space, ("x", "y"), centre)
    if (_IPTC, "rbX") in fields and (_IPTC, "rbY") in fields:  # a corner, centre or vertex
        box = [number(_IPTC, name) for name in ("rbX", "rbY", "rbW", "rbH")]
        frame = size if _iptc_unit(element) == "pixel" else (1, 1)
        put(_IPTC, ("rbX", "rbY"), _upright_box(box, orientation, frame)[:2])
    if rectangle := _text(fields, _MICROSOFT, "Rectangle"):
        turned = _upright_box([float(part) for part in rectangle.split(",")], orientation, (1, 1))
        fields[_MICROSOFT, "Rectangle"].nodeValue = ", ".join(f"{part:.8g}" for part in turned)
    if orientation >= 5:
        applied_to = [(_DIMENSIONS, "w", "h")] * _is_in(element, "AppliedToDimensions")
        for space, across, down in (*_WIDTH_AND_HEIGHT, *applied_to):
            if (space, across) in fields and (space, down) in fields:
                a, b = fields[space, across], fields[space, down]
                a.nodeValue, b.nodeValue = b.nodeValue, a.nodeValue


def _upright_box(
    box: list[float], orientation: int, frame: tuple[int, int]
) -> tuple[float, float, float, float]:
    """Left, top, width and height after the turn."""
    x, y, width, height = box
    x0, y0 = upright_point(x, y, orientation, frame)
    x1, y1 = upright_point(x + width, y + height, orientation, frame)
    return min(x0, x1), min(y0, y1), abs(x1 - x0), abs(y1 - y0)


def _fields(element: minidom.Element) -> _Fields:
    """A structure's simple values by namespace and name. XMP allows attributes or elements."""
    fields: _Fields = {}
    for node in (*element.attributes.values(), *element.childNodes):
        if isinstance(node, minidom.Attr):
            fields[node.namespaceURI, node.localName] = node
        elif isinstance(node.firstChild, minidom.Text):
            fields[node.namespaceURI, node.localName] = node.firstChild
    return fields


def _text(fields: _Fields, space: str, name: str) -> str:
    return (fields[space, name].nodeValue or "").strip() if (space, name) in fields else ""


def _iptc_unit(node: object) -> str:
    """The unit of a boundary, which a polygon's vertices take from further up."""
    while isinstance(node, minidom.Element):
        if unit := _text(_fields(node), _IPTC, "rbUnit"):
            return unit
        node = node.parentNode
    return "relative"


def _is_in(element: minidom.Element, name: str) -> bool:
    """Whether the element is the property `name`, or the rdf:Description inside it."""
    return name in (element.localName, getattr(element.parentNode, "localName", None))
