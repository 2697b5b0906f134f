"""Planning models: OSEF, stepline's timeline planner, and nine baselines in `published`.

`system.PlanningSystem` is the entry point. A cell is one of a candidate video's equal time
segments, and a scene chain holds the features at the start and the end of each planned step.

Shapes use B episodes, K candidates, M cells, T steps, N actions and C tasks. D is the width of a
cell's features, E that of a text's, and W that of the network.
"""
