"""Events as JSON: from records to columns, and back."""
