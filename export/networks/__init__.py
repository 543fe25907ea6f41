"""The networks. Each takes uint8 pictures; only parts named `trunk` are quantised."""
