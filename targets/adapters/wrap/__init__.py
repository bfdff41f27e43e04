"""The adapter for `wrap:`: a sandbox that is started anew around each command."""
