"""Programs that make the files that stepline ships. They are not installed."""
