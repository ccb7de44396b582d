"""Reading stimulus logs, and finding the recording and the second that each row is for."""
