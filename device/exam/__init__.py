"""The exam as a pure state machine: events in, state and commands out."""
