"""The running device without its screen. It alone touches the parts and the records."""
