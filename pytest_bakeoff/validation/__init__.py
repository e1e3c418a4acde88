"""The four checks that make a candidate a task: BASE, RED, GOLD and NOOP."""
