"""XMP packets: removing what an edit makes untrue, and JPEG's split of a long packet in two."""

import hashlib
import re
from collections.abc import Iterator
from xml.dom import minidom
from xml.parsers.expat import ExpatError

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
EMPTY = f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{RDF}"></rdf:RDF></x:xmpmeta>'
ORIENTATION = re.compile(rb"""(tiff:Orientation(?:\s*=\s*["']|>\s*))(\d)""")

# Properties that hold the old picture, or point to pictures and video stored after it.
_STALE = (
    rb"(?:xmp|xap):Thumbnails|G?Container:Directory|(?:hdrgm|HDRGainMap|GImage):\w+"
    rb"|G?Camera:(?:MotionPhoto|MicroVideo)\w*"
)
_NOTE = "http://ns.adobe.com/xmp/note/"
# minidom would write a line break in an attribute as it is, and it would then be read as a space.
# So character references pass through minidom hidden behind this private-use character.
_REFERENCE = "\U0010fffd".encode()


def parse(packet: bytes) -> minidom.Document:
    """Raises `ExpatError` if the packet is not XML."""
    return minidom.parseString(packet.strip(b"\0 \t\r\n").replace(b"&#", _REFERENCE))


def serialise(document: minidom.Document) -> bytes:
    text = "".join(node.toxml() for node in document.childNodes)
    return text.encode().replace(_REFERENCE, b"&#")


def without_previews(packet: bytes) -> bytes:
    return _without(packet, _STALE)


def with_description(packet: bytes, description: bytes) -> bytes:
    """The packet, or a new one, with this rdf:Description first."""
    start = re.compile(rb"<rdf:RDF\b[^>]*(?<!/)>")
    packet = packet if start.search(packet) else EMPTY.encode()
    return start.sub(lambda tag: tag[0] + description, packet, count=1)


def merge(standard: bytes, extended: bytes) -> bytes:
    """JPEG's two packets as the one that other formats hold."""
    document = parse(_without(standard, rb"\w+:HasExtendedXMP"))
    for description in _descriptions(parse(extended)):
        _declare_namespaces(description, description)
        _root(document).appendChild(document.importNode(description, True))
    return serialise(document)


def split(packet: bytes, room: int) -> tuple[bytes, bytes]:
    """The inverse of `merge`: the largest properties move out until `room` bytes hold the rest."""
    if len(packet) <= room:
        return packet, b""
    document, extension = parse(packet), parse(EMPTY.encode())
    properties = [
        (len(node.value if isinstance(node, minidom.Attr) else node.toxml()), node, description)
        for description in _descriptions(document)
        for node in _properties(description)
    ]
    link = f'<rdf:Description rdf:about="" xmlns:xmpNote="{_NOTE}" xmpNote:HasExtendedXMP="%s"/>'
    for _, node, description in sorted(properties, key=lambda entry: -entry[0]):
        if len(serialise(document)) + len(link) + 32 <= room:
            break
        target = _root(extension).appendChild(extension.createElement("rdf:Description"))
        target.setAttribute("rdf:about", description.getAttributeNS(RDF, "about"))
        _declare_namespaces(target, description)
        if isinstance(node, minidom.Attr):
            target.setAttribute(node.name, node.value)
            description.removeAttribute(node.name)
        else:
            target.appendChild(extension.importNode(description.removeChild(node), True))
    if not _root(extension).hasChildNodes():  # only its padding was too long
        return serialise(document), b""
    extended = serialise(extension)
    return with_description(serialise(document), (link % digest(extended)).encode()), extended


def digest(extended: bytes) -> str:
    """The name by which the standard packet refers to the extended one."""
    return hashlib.md5(extended, usedforsecurity=False).hexdigest().upper()


def _without(packet: bytes, names: bytes) -> bytes:
    """The packet less the properties that match `names`, as elements or as attributes."""
    packet = re.sub(rb"(?s)<(%b)\b(?:[^>]*/>|.*?</\1>)" % names, b"", packet)
    return re.sub(rb"""\s(?:%b)\s*=\s*(?:"[^"]*"|'[^']*')""" % names, b"", packet)


def _root(document: minidom.Document) -> minidom.Element:
    roots = document.getElementsByTagNameNS(RDF, "RDF")
    if not roots:
        raise ExpatError("no rdf:RDF element")
    return roots[0]


def _descriptions(document: minidom.Document) -> list[minidom.Element]:
    return [node for node in _root(document).childNodes if isinstance(node, minidom.Element)]


def _properties(description: minidom.Element) -> Iterator[minidom.Element | minidom.Attr]:
    yield from (node for node in description.childNodes if isinstance(node, minidom.Element))
    for attribute in description.attributes.values():
        if isinstance(attribute, minidom.Attr) and attribute.prefix not in ("xmlns", "rdf", None):
            yield attribute


def _declare_namespaces(target: minidom.Element, source: object) -> None:
    """Declare on `target` each prefix that is in force at `source`, so that it can be moved."""
    while isinstance(source, minidom.Element):
        for name, value in source.attributes.items():
            if name.startswith("xmlns") and not target.hasAttribute(name):
                target.setAttribute(name, value)
        source = source.parentNode
