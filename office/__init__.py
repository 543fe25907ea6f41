"""The supervisor's laptop: reading sticks, indicators, review, reports and DICOM."""
