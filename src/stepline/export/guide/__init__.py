"""What every illustrated guide says and shows, whatever its format."""
