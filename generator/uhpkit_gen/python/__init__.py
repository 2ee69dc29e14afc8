"""The last stage: gives the IR its Python names, renders the modules and writes them."""
