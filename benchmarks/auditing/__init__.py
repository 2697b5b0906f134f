"""Finding cycles in shifts, and the verdicts of an audit, on real takes."""
