"""What the device keeps: exams in SQLite, pictures in files. Saved means saved (safety rule 6)."""
