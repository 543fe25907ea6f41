"""`colpo doctor`: put each part to work, name the fix, and write a report that can be sent."""
