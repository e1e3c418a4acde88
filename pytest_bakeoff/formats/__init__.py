"""The files that users write and keep: their types, and how they are read and written."""
