"""Return levels: from a table to a record, from the record to events, and from those to a law."""
