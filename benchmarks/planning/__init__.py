"""Questions to libraries of narrated videos."""
