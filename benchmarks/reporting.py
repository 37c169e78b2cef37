"""Argument parsing, timing and Markdown output for the benchmark scripts."""

import argparse
import time
from collections.abc import Callable


def create_argument_parser(module_docstring: str | None) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(description=module_docstring, formatter_class=argparse.RawDescriptionHelpFormatter)


def measure_seconds(function: Callable[[], object]) -> float:
    start_time = time.perf_counter()
    function()
    return time.perf_counter() - start_time


def print_table_header(*column_names: str) -> None:
    print_table_row(*column_names)
    print_table_row(*["---"] * len(column_names))


def print_table_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)
