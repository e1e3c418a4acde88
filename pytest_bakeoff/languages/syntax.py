"""What the package needs to know about the text of a source file."""


class Syntax:
    """Reads a language's source files. The base class finds nothing in them."""
