"""Maps between devices and the names that users choose. Matching is exact, unlike that of the audio libraries."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass


class DeviceError(Exception):
    """The message is a clause for the user, without a capital or a full stop."""


class DeviceNotFoundError(DeviceError):
    """The audio API works, but does not have the requested device."""


@dataclass(frozen=True, slots=True)
class Device:
    name: str
    id: str  # Distinguishes devices of the same name.

    @property
    def qualified_name(self) -> str:
        return f"{self.name} [{self.id}]"


def list_unique_names(devices: Sequence[Device]) -> list[str]:
    """Return the name of each device, qualified by its ID if another device has the same name."""
    name_counts = Counter(device.name for device in devices)
    return [device.name if name_counts[device.name] == 1 else device.qualified_name for device in devices]


def find_device[DeviceType: Device](devices: Sequence[DeviceType], name: str) -> DeviceType:
    """Return the only device whose plain or qualified name equals `name`."""
    matches = [device for device in devices if name in (device.name, device.qualified_name)]
    if not matches:
        raise DeviceNotFoundError(f'"{name}" is not connected')
    if len(matches) > 1:
        raise DeviceNotFoundError(f'{len(matches)} devices are named "{name}"; choose one of them again')
    return matches[0]
