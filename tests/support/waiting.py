"""Polling for a condition that another thread or process brings about."""

import time


def wait_until(condition, timeout_seconds=60):
    """Return the first truthy result of `condition()`, or fail after `timeout_seconds`."""
    deadline = time.monotonic() + timeout_seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"The condition was not met within {timeout_seconds} s."
        time.sleep(0.05)
    return result
