"""Whether a valid task is also free of leaks, and fair to a correct fix."""
