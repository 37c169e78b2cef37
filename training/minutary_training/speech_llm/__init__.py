"""Trains the speech-LLM: one trainer, with each paper as a recipe."""
