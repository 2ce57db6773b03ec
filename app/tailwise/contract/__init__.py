"""What the server, the SDK and the command line share: options, replies and errors. Internal."""
