"""Pictures and a bundle in, an assessment out. No hardware, no storage, no screen."""
