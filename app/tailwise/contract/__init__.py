"""Options, replies, messages and errors, for the server, the SDK and the library. Internal."""
