"""Run an agent, capture its patch and grade it. Validation uses the same grader."""
