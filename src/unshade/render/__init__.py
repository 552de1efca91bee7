"""From a working picture to the full-size photo: views, corrections, layers and sheets."""
