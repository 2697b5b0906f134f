"""Training the verifier of a library's answers, which ships with stepline."""
