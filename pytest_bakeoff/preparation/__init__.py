"""Makes a task ready to run: its trees, its environment and what its jobs may reach."""
