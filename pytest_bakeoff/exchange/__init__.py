"""Tasks on their way to other harnesses, and from them."""
