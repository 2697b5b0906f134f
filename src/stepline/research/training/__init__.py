"""Training and evaluation: configurations, the training loop and run folders.

`start.train` and `evaluation.evaluate` are the entry points. The packages `grounding` and
`planning` hold what is specific to each kind of model.
"""
