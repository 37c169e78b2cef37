"""The recorder's tuned numbers."""

from dataclasses import dataclass

from minutary_engine.transcript import Seconds


@dataclass(frozen=True, slots=True)
class DeviceConfig:
    block_seconds: Seconds = 0.05
    poll_interval_seconds: Seconds = 0.5  # Between checks of the default device, an absent device or a permission.
    open_timeout_seconds: Seconds = 20  # From the start of a device process to its first audio. Includes imports.
    stall_timeout_seconds: Seconds = 5  # An open device whose process sends nothing for this long is restarted.
    min_restart_delay_seconds: Seconds = 0.1
    max_restart_delay_seconds: Seconds = 2  # The delay doubles up to this, since each start costs processor time.


@dataclass(frozen=True, slots=True)
class AlarmConfig:
    stall_seconds: Seconds = 2  # Without any audio block from the microphone.
    silence_seconds: Seconds = 3.5  # With only zero samples.
    unconfirmed_permission_seconds: Seconds = 10  # With only zero samples from the start, so a prompt can be answered.


@dataclass(frozen=True, slots=True)
class SessionConfig:
    tick_seconds: Seconds = 0.1
    startup_timeout_seconds: Seconds = 4  # After this, the recording starts without waiting for a slow device.
    sync_interval_seconds: Seconds = 0.4
    low_disk_bytes: int = 500_000_000  # The user is warned below this.
    full_disk_bytes: int = 20_000_000  # The recording stops below this, while the database can still be written.
    duration_margin_seconds: Seconds = 5  # The recording stops this long before the engine's maximum duration.


@dataclass(frozen=True, slots=True)
class ClockConfig:
    late_tick_seconds: Seconds = 0.3  # A longer tick means that the process was not scheduled.
    recovery_tick_count: int = 4  # After a late tick, the devices get this many ticks to deliver their backlog.
    suspend_skew_seconds: Seconds = 3  # A suspend advances the wall clock this much more than the monotonic clock.
    suspend_tick_seconds: Seconds = 60  # On Windows both clocks advance, so only the length of the tick shows it.


@dataclass(frozen=True, slots=True)
class TimelineConfig:
    padding_timeout_seconds: Seconds = 0.6  # Audio that is later than this is replaced by silence.
    dropout_seconds: Seconds = 0.3  # A track that lags by more has lost audio, and is not merely drifting.
    dropout_block_count: int = 3  # The number of earlier blocks that must confirm a dropout.
    drift_tolerance_seconds: Seconds = 0.012  # Each correction disturbs the echo canceller.
    drift_block_count: int = 30  # The number of blocks over which drift is estimated.
    max_stretch_ratio: float = 0.01
    max_silence_stretch_ratio: float = 0.5
    silence_amplitude: float = 1e-3  # The peak below which a block counts as silence. Full scale is 1.


DEVICE_CONFIG = DeviceConfig()
ALARM_CONFIG = AlarmConfig()
SESSION_CONFIG = SessionConfig()
CLOCK_CONFIG = ClockConfig()
TIMELINE_CONFIG = TimelineConfig()
