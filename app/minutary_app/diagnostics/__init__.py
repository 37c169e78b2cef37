"""The checks behind `minutary doctor`. They change nothing, and report no meeting's title or text."""
