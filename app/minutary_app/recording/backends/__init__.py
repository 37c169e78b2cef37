"""One module for each audio API. Each imports its native library only when it is called."""
