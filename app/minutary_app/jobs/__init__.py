"""Long-running work that joins the engine to the library, and the worker process that runs it for the window."""
