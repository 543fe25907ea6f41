"""Reading and writing files, for every layer above: tables, settings, folders and pages."""
