"""How a library is stored: its entries, and the LanceDB tables that hold and index them."""
