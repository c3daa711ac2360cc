"""Jobs, their cache, and where and when they run."""
