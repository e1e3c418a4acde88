"""What a project needs installed before its tests can run."""
