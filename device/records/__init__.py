"""Exams and entries in SQLite, pictures in files. Saved means saved (safety rule 6)."""
