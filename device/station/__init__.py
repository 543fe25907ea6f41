"""The running device without its screen: it wires the exam to the parts and the records."""
