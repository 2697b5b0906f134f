"""Trainable grounders. Only `settings` can be imported without PyTorch.

Shapes use B videos, T rows, M steps, K queries a step, S true spans a step and the width W. Times
are fractions of the rows that a network is given.
"""
