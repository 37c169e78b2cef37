"""Readers of files that other programs wrote. They store nothing."""
