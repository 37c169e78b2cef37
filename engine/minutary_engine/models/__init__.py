"""Finding, downloading, quantizing and loading weights."""
