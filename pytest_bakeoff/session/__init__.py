"""One run: its plan, the admission of trials, the budget and resuming."""
