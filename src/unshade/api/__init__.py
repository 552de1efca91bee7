"""The library: the public calls, and `Estimate`. The command and the page use them too."""
