"""What a process needs: settings, temporary files, waiting and progress. Internal."""
