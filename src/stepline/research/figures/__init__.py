"""The papers' figures, and the folder that `stepline evaluate -o` writes."""
