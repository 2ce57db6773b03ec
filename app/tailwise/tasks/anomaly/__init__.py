"""No labels. The one output of the scorer says how strange a row is."""
