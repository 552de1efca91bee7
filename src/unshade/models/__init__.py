"""Networks: the shipped ones and how they are run, and third-party downloads."""
