"""OSEF and the planners.

Shapes: B episodes, K candidates, M cells, T steps, N actions, C tasks; D is the width of a cell's
features, E that of a text's, and W a network's own.
"""
