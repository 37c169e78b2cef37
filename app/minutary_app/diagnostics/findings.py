"""The result of a check, and the report's text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum


class Severity(StrEnum):
    OK = "ok"
    WARNING = "warning"  # Minutary works, with less accuracy or without a feature.
    ERROR = "error"


@dataclass(frozen=True, slots=True)
class Finding:
    """One fact or problem. Each problem has a `remedy`."""

    text: str
    severity: Severity = Severity.OK
    remedy: str = ""


@dataclass(frozen=True, slots=True)
class Report:
    findings_by_section: Mapping[str, Sequence[Finding]]

    def count_findings(self, severity: Severity) -> int:
        sections = self.findings_by_section.values()
        return sum(1 for findings in sections for finding in findings if finding.severity == severity)

    def format_text(self) -> str:
        lines = []
        for section, findings in self.findings_by_section.items():
            lines.append(section)
            for finding in findings:
                if finding.severity == Severity.OK:
                    lines.append(f"  {finding.text}")
                else:
                    lines.append(f"  {finding.severity.upper()}: {finding.text}")
                    lines.append(f"    Remedy: {finding.remedy}")
            lines.append("")
        error_count = self.count_findings(Severity.ERROR)
        warning_count = self.count_findings(Severity.WARNING)
        lines.append(f"Errors: {error_count}. Warnings: {warning_count}.")
        return "\n".join(lines) + "\n"
