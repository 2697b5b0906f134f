"""Nine procedure planners. Each is given a chain of scenes, and never the query."""
