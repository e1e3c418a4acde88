"""One agent on one task: runs the agent, captures its patch and records the cost."""
