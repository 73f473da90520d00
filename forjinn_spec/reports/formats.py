"""The registry of report formats. The flags, the pytest options and --resume all follow it."""

from collections.abc import Callable, Iterable
from importlib import import_module
from typing import NamedTuple

# A writer gives a report's text in pieces, so that a large run need not be in memory at once. A binary one gives
# its bytes. It takes a Run and its Summary, and that of JUnit also a style.
Writer = Callable[..., Iterable[str] | bytes]


class ReportFormat(NamedTuple):
    """One kind of report file."""

    writer: str  # "module:function" in this package. It is imported only when the report is asked for.
    help: str  # The help of its flag.
    alias: str | None = None  # Another spelling of its flag.
    sheet_suffix: str = ""  # For a spreadsheet, its suffix, which specs and their data have too.

    def load_writer(self) -> Writer:
        module, function = self.writer.split(":")
        writer: Writer = getattr(import_module(f"forjinn_spec.reports.{module}"), function)
        return writer


# A format's name is also its flag, and its field in a Request.
FORMATS = {
    "junit": ReportFormat("junit:junit", "Write JUnit XML.", alias="--report-xml"),
    "json": ReportFormat("json_report:json_report", "Write a JSON report.", alias="--report-json"),
    "markdown": ReportFormat("markdown:markdown", "Write Markdown for a pull request.", alias="--report-md"),
    "html": ReportFormat("html:html", "Write one HTML file.", alias="--report-html"),
    "xlsx": ReportFormat("xlsx_report:xlsx_report", "Write an Excel workbook, a row a turn.", sheet_suffix=".xlsx"),
    "csv": ReportFormat("csv_report:csv_report", "Write a CSV file, a row a turn.", sheet_suffix=".csv"),
}
