"""Trainable temporal grounders: the paper's composite decoder, its baselines and stepline's.

`grounder.Grounder` is the entry point, and `settings` can be imported without PyTorch.

A row is the feature vector of one time step. Shapes use B videos, T rows, M steps, K queries a
step, S true spans a step, L decoder layers, G unpadded steps in a batch, and the model width W. D
and E are the widths of video and step features. Times are fractions of the network's input.
"""
