"""Downloads and loads Whisper when it is first needed."""

from threading import Lock
from typing import TYPE_CHECKING

from minutary_engine.config import Device
from minutary_engine.errors import ModelError
from minutary_engine.models.catalog import ModelCatalog
from minutary_engine.models.sources import ModelRole
from minutary_engine.progress import Progress

if TYPE_CHECKING:
    from minutary_engine.asr.whisper import Whisper


class WhisperLoader:
    """Thread-safe. A failure is kept in `error` until `reset`, so that one meeting asks the hub only once."""

    def __init__(self, catalog: ModelCatalog, device: Device) -> None:
        self._catalog = catalog
        self._device = device
        self._lock = Lock()
        self._whisper: Whisper | None = None
        self.model_name: str | None = None  # Known once the model is loaded.
        self.error: ModelError | None = None

    def load(self, progress: Progress) -> Whisper:
        with self._lock:
            if self.error:
                raise self.error
            if self._whisper is None:
                from minutary_engine.asr.whisper import Whisper

                try:
                    model = self._catalog.install_model(ModelRole.WHISPER, progress)
                    self._whisper = Whisper(model.path, self._device)
                except ModelError as error:
                    self.error = error
                    raise
                self.model_name = model.name
            return self._whisper

    def reset(self) -> None:
        self.error = None
