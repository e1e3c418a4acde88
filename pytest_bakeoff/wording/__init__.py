"""What prose says about a fix: its remedy, references to it, its changelog entry."""
