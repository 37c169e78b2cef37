"""Back ends, which turn a track into words with speakers. Importing this package loads none of them."""
