"""The stick: exports and backups going out, updates coming in, and the supervisor's report."""
