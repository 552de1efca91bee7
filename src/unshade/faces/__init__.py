"""Finding faces, and the parts of each."""

from unshade.faces.detection import face_in_box, find_faces
from unshade.faces.face import Face
from unshade.faces.parts import features, person_matte, regions, share

__all__ = ["Face", "face_in_box", "features", "find_faces", "person_matte", "regions", "share"]
