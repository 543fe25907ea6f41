"""The commands and the service: the only place that wires the parts together."""
