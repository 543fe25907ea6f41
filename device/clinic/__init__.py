"""The clinic's questions, rules and verdict, and the exam's machine. All of it is pure."""
