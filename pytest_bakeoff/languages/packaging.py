"""What the package needs to know about a language's manifests and installed packages."""


class Packaging:
    """Reads a language's manifests and finds its packages. The base class finds none."""
