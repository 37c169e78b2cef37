"""Writers of transcripts and documents, one for each file format. They know nothing of the library."""
