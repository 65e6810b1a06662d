"""What a function's summary holds, when a call is evaluated again, and which flows move to the caller."""
