"""Running a command under limits, with only the files and hosts that it is granted."""
