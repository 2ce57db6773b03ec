"""What the tasks of two classes and of more have in common."""
