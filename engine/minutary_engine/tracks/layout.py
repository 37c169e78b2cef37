"""What is known about a meeting's tracks."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class TrackLayout:
    """Speakers on different tracks are different people. The app stores these fields by name."""

    names: tuple[str | None, ...] = (None,)
    """For each track, the name of its only speaker, or None."""
    call: bool = False
    """Whether the first track is a microphone that may pick up the second, the computer's audio, from loudspeakers."""
    levels: tuple[float, ...] = ()
    """Each track's speech level in dB, if the microphones pick up each other's speakers."""

    def __len__(self) -> int:
        return len(self.names)


MONO_LAYOUT = TrackLayout()
