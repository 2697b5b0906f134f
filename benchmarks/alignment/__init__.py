"""The yardstick for aligning: every kind of real data, scored by one command."""
