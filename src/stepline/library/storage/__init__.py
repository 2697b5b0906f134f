"""How a library is stored: its entries, and the LanceDB tables that hold and index them."""

import os

# LanceDB reads this as it is imported. It warns whenever its index splits a partition.
os.environ.setdefault("LANCEDB_LOG", "error")
