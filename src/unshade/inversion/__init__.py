"""He et al.'s method: explain a photo as layers by optimising through a face generator."""
