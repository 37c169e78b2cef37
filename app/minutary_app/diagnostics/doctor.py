"""Runs every check."""

from concurrent.futures import ThreadPoolExecutor

from minutary_app.diagnostics.findings import Finding, Report, Severity
from minutary_app.diagnostics.models import check_models
from minutary_app.diagnostics.storage import check_library
from minutary_app.diagnostics.system import check_audio_devices, check_execution_providers, check_versions
from minutary_app.logs import get_log_path
from minutary_app.settings import Settings
from minutary_engine.errors import MinutaryError


def run_diagnostics() -> Report:
    file_findings = [Finding(f"Log: {get_log_path()}")]
    try:
        settings = Settings.load()
    except MinutaryError as error:
        settings = Settings()
        file_findings.append(Finding(str(error), Severity.ERROR, "Correct or delete that file."))
    with ThreadPoolExecutor() as executor:  # These mostly wait for a subprocess or for the disk.
        futures_by_section = {
            "Versions": executor.submit(check_versions),
            "Models": executor.submit(check_models, settings),
            "Execution providers": executor.submit(check_execution_providers),
            "Audio devices": executor.submit(check_audio_devices, settings),
            "Library": executor.submit(check_library, settings.home.expanduser()),
        }
    findings_by_section = {section: future.result() for section, future in futures_by_section.items()}
    return Report(findings_by_section | {"Settings and log": file_findings})
