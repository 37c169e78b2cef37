"""Records the microphone and the computer's audio, in three tiers of processes.

1. `recorder` runs in the window or the command line. It sends commands and receives the events of `protocol`.
2. `session` runs in the recorder process. It writes one file for each `track`, and loads no native audio library.
3. `device_process` runs one of the `backends` for each device. Their libraries abort or hang when a device or the
   sound server fails, so `device_input` supervises that process and replaces it.
"""
