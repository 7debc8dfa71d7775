"""Great Expectations suites: the gate on every batch, and the health of what is stored."""
