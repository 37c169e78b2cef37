"""The entry point of the recorder process."""

import os
from contextlib import suppress
from multiprocessing.connection import Connection

from minutary_app.recording.device_input import DeviceInput
from minutary_app.recording.protocol import TrackRole
from minutary_engine.errors import MinutaryError


def run_recorder_process(pipe: Connection, device_names: dict[TrackRole, str]) -> None:
    """Receive the library's path, the title and the request, then record. The last message is the error, or None."""
    inputs = {role: DeviceInput(role, name) for role, name in device_names.items()}

    # Importing the database layer takes a second, in which the device processes start. Unpickling the request
    # imports it too, which is why the request is not an argument.
    from minutary_app.library.meetings import Library
    from minutary_app.recording.session import record_meeting

    failure = None
    try:
        library_path, title, request = pipe.recv()
        record_meeting(pipe, Library(library_path, create=False, cleanup=False), title, request, inputs)
    except MinutaryError as error:
        failure = error
    finally:
        for device_input in inputs.values():
            device_input.close()
    with suppress(OSError):
        pipe.send(failure)
    os._exit(0)  # A normal exit would wait for the device processes, which can be blocked in a driver.
