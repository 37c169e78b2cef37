"""Durable erasure from every copy that `inventory.py` lists. `eraser.py` is the entry point."""
