"""The `voices` recipe: trains the built-in speaker embedder, a head on the lower layers of Parakeet."""
