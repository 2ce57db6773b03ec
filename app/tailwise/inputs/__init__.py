"""What users hand over in Python: data frames, arrays, files and fitted boosters. Internal."""
