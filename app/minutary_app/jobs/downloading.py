"""Downloads models ahead of their first use."""

from collections.abc import Iterable

from minutary_app.settings import Settings
from minutary_engine.errors import ModelError
from minutary_engine.models.catalog import ModelCatalog
from minutary_engine.models.sources import SPEAKER_MODEL_ROLES, ModelRole
from minutary_engine.progress import Progress, ignore_progress

DEFAULT_ROLES = (ModelRole.RECOGNIZER, *SPEAKER_MODEL_ROLES)


def download_models(roles: Iterable[ModelRole], progress: Progress = ignore_progress) -> dict[ModelRole, str]:
    """Install each role's model, replacing a corrupt one. Return an error message for each role that failed."""
    catalog = ModelCatalog.from_environment(Settings.load().models)
    errors = {}
    for role in roles:
        try:
            catalog.repair_model(role, progress)
        except ModelError as error:
            errors[role] = str(error)
    return errors
