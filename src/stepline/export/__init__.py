"""What people take away and look at."""
