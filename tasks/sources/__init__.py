"""Live sources and the inbox: fetching into the spool, without the writer lock."""
