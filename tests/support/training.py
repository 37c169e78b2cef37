"""Reads the loss logs of training runs."""

import json


def read_loss_log(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def read_total_losses(path):
    """Return the sum of each step's losses."""
    return [
        sum(value for key, value in record.items() if key not in ("step", "clock")) for record in read_loss_log(path)
    ]
