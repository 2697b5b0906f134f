"""The files that the docs' examples speak of, and checks of what each kind of example does."""
