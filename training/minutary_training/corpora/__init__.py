"""Reads and converts the data sets that training and scoring use."""
