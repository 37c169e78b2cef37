"""Checks that each model is installed and has its checksum."""

from minutary_app.diagnostics.findings import Finding, Severity
from minutary_app.diagnostics.storage import check_free_space
from minutary_app.settings import Settings
from minutary_engine.errors import ModelError
from minutary_engine.models.catalog import ModelCatalog
from minutary_engine.models.sources import SOURCES_BY_ROLE, SPEAKER_MODEL_ROLES, ModelRole

QUANTIZED_PARAKEET_BYTES = 600_000_000


def check_models(settings: Settings) -> list[Finding]:
    try:
        catalog = ModelCatalog.from_environment(settings.models)
    except ModelError as error:
        return [Finding(str(error), Severity.ERROR, "Correct Settings > My models, or MINUTARY_MODELS.")]
    findings = []
    for role in ModelRole:
        try:
            findings += _check_model(catalog, role)
        except OSError as error:
            text = f"{role}: {error.filename} cannot be read: {error.strerror}."
            findings.append(Finding(text, Severity.ERROR, "Correct the file's permissions, or delete it."))
    if not catalog.find_model(ModelRole.RECOGNIZER):
        download_bytes = SOURCES_BY_ROLE[ModelRole.RECOGNIZER].size_megabytes * 1_000_000
        findings.append(check_free_space(catalog.cache_directory, download_bytes + QUANTIZED_PARAKEET_BYTES))
    return findings


def _check_model(catalog: ModelCatalog, role: ModelRole) -> list[Finding]:
    checksums = catalog.compute_checksums(role)
    if not checksums:
        return [_describe_missing_model(catalog, role)]
    model = catalog.find_model(role)
    findings = [Finding(f"{role}: {model.name}, in {model.path}")] if model else []
    for checksum in checksums:
        if checksum.is_corrupt:
            problem = "is missing" if checksum.actual is None else f"has the wrong SHA-256, {checksum.actual}"
            findings.append(Finding(f"{role}: {checksum.path} {problem}.", Severity.ERROR, _format_remedy(role)))
        else:
            verdict = "verified" if checksum.expected else "no reference"
            findings.append(Finding(f"  {checksum.actual}  {checksum.path.name} ({verdict})"))
    return findings


def _describe_missing_model(catalog: ModelCatalog, role: ModelRole) -> Finding:
    text = f"{role}: not downloaded ({SOURCES_BY_ROLE[role].size_megabytes} MB)"
    if role == ModelRole.WHISPER:
        return Finding(f"{text}; it is downloaded when a language first needs it")
    if role == ModelRole.WRITER:
        return Finding(f"{text}; it is downloaded when you first ask for a draft of the minutes")
    if role in SPEAKER_MODEL_ROLES:
        text += ", so the less accurate built-in voice model stands in"
    remedy = _format_remedy(role)
    if failure := catalog.get_last_failure(role):
        remedy += f" At the last attempt, {failure}."
    return Finding(f"{text}.", Severity.WARNING, remedy)


def _format_remedy(role: ModelRole) -> str:
    option = f" --{role}" if role in (ModelRole.WHISPER, ModelRole.WRITER) else ""
    return f"Run `minutary models download{option}`, or press Download in Settings."
