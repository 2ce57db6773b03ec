"""What a process needs of its machine: settings, temporary files and waiting. Internal."""
