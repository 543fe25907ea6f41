"""Hardware: one small interface per part in `parts`, and one file per driver."""
