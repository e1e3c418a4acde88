"""Has an agent turn a bug report into a test, and checks that the test fails as reported."""
