"""One function for each page. A page reads the station, and sends it events."""
