"""Simulated meetings: who says which phrase when, and how the recording sounds."""
