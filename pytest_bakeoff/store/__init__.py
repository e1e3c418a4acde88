"""Store the results of trials, and read them back."""
