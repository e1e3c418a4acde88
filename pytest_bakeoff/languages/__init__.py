"""Everything that depends on a programming language, behind the protocol in ``language.py``."""
