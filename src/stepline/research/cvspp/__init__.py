"""The cross-video planning task (CVSPP): its episodes, baselines, probes and metrics.

Given a start, a goal and K candidate videos, a model must retrieve the right video, localise the
window that leads from start to goal, and name the T steps in it. As in the paper, a cell is one of
the M equal time segments of a candidate.
"""
