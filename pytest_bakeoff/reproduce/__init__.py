"""From a bug report to a test that is proven to fail."""
