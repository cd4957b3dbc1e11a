"""Arrays, strings and times in the forms that compiled code reads. It knows nothing of games."""
