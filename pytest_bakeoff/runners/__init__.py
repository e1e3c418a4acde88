"""Running a project's tests and learning how each one ended."""
