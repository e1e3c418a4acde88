"""From results to the numbers and words that users read."""
