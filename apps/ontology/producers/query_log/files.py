"""Takes the statements out of each kind of file. No message quotes a file, since any of it may be personal."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence

import orjson

from apps.core.refusal import Refusal, shown
from apps.ontology.producers.query_log.workload import Statement

MAX_BYTES = 100_000_000
# How much of a file is looked at to tell its kind.
_HEAD = 200_000
# The columns of a csvlog.
_SEVERITY, _MESSAGE = 11, 13

_MARK = re.compile(r"(LOG|DETAIL|HINT|CONTEXT|STATEMENT|QUERY|LOCATION|ERROR|FATAL|WARNING|NOTICE|INFO|DEBUG): ++")
# `parse`, `bind` and `execute fetch from` would count one call several times.
_RAN = re.compile(r"(?:00000: )?(?:duration: [\d.]++ ms ++)?(?:statement|execute (?!fetch from )[^:\n]*+): ")
_JSON_ROW = re.compile(r'^\{ ?"', re.MULTILINE)
_CSV_ROW = re.compile(r'^"?\d{4}-\d\d-\d\d [^,\n]*+,.*?,"?(?:LOG|ERROR|FATAL)"?,"?\w{5}"?,', re.MULTILINE)
_HEADER = re.compile(
    r'^(?:[\w "]*+([,;\t|]))*?[ "]*+query[ "]*+(?:([,;\t|])[\w ",;\t|]*+)?$', re.MULTILINE | re.IGNORECASE
)
_SQL_START = re.compile(r"\n*+(?:--|/\*|(?:select|with|set|begin|create|insert)\s)", re.IGNORECASE)
_WHOLE_NUMBER = re.compile(r"(\d{1,3}(?:[,.'\s]\d{3}){1,5}|\d{1,18})(?:[.,]00?)?")

# The default is 128 KB, and a reader that meets a longer statement loses its place in the file.
csv.field_size_limit(MAX_BYTES)


def logged_statements(files: Sequence[tuple[str, bytes]]) -> Iterator[Statement]:
    if sum(len(content) for _, content in files) > MAX_BYTES:
        message = f"The files are over {MAX_BYTES // 10**6} MB in all. Give fewer, or export pg_stat_statements."
        raise Refusal("too_large", message, status=413)
    for name, content in files:
        # One log holds text in each database's own encoding, and only literals are likely to differ.
        yield from _statements(name, io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", errors="replace"))


def _statements(name: str, file: io.TextIOWrapper) -> Iterable[Statement]:
    head = file.read(_HEAD)
    file.seek(0)
    if "\x00" in head[:100]:
        raise Refusal("invalid_input", f"{shown(name)} is not UTF-8 text. Unpack it, or save it as UTF-8.")
    if not _SQL_START.match(head):
        # A log that was cut from a longer one may begin in the middle of an entry.
        rows = {_csvlog: _CSV_ROW.search(head), _jsonlog: _JSON_ROW.search(head), _stderr: _MARK.search(head)}
        header = _HEADER.search(head)
        starts = [(head.rfind("\n", 0, row.start()) + 1, read) for read, row in rows.items() if row]
        if header and all(header.start() < start for start, _ in starts):
            return _export(name, file, head.count("\n", 0, header.start()), header[1] or header[2] or ",")
        if starts:
            start, read = min(starts, key=lambda each: each[0])
            file.read(start)
            return read(file)
    return [Statement(file.read())]


def _ran(message: str) -> Iterator[Statement]:
    if start := _RAN.match(message):
        yield Statement(message[start.end() :])


def _stderr(lines: Iterable[str]) -> Iterator[Statement]:
    """Whatever the prefix, the first severity in a line is the server's, and a tab continues the line before."""
    message: list[str] = []
    for line in lines:
        if line.startswith("\t") or line.isspace():
            message += [line] if message else []
            continue
        yield from _ran("".join(message))
        mark = _MARK.search(line)
        message = [line[mark.end() :]] if mark and mark[1] == "LOG" else []
    yield from _ran("".join(message))


def _csvlog(lines: Iterable[str]) -> Iterator[Statement]:
    for row in csv.reader(lines):
        # A row that ends with its message was cut short.
        if len(row) > _MESSAGE + 1:
            yield from _ran(row[_MESSAGE]) if row[_SEVERITY] == "LOG" else ()
        elif "".join(row).strip():
            yield Statement(None)


def _jsonlog(lines: Iterable[str]) -> Iterator[Statement]:
    for line in filter(str.strip, lines):
        try:
            entry = orjson.loads(line)
        except orjson.JSONDecodeError:
            entry = None
        if not isinstance(entry, dict):
            yield Statement(None)
        elif entry.get("error_severity") == "LOG":
            yield from _ran(str(entry.get("message")))


def _export(name: str, lines: Iterator[str], above: int, delimiter: str) -> Iterator[Statement]:
    for _ in range(above):
        next(lines)
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    header = [cell.strip(' "').casefold() for cell in next(rows)]
    if not {"query", "calls"} <= set(header):
        raise Refusal("invalid_input", f"{shown(name)} needs the columns query and calls. Export both.")
    query, calls = header.index("query"), header.index("calls")
    for row in rows:
        if not "".join(row).strip():
            continue
        if len(row) <= max(query, calls) or any(row[len(header) :]):
            yield Statement(None)
        elif number := _WHOLE_NUMBER.fullmatch(row[calls].strip()):
            yield Statement(row[query], int(re.sub(r"\D", "", number[1])))
        elif row[calls].strip().casefold() != "calls":
            where = f"{shown(name)}, line {above + rows.line_num}"
            raise Refusal("invalid_input", f"{where}: calls is not a whole number. Export the view again, as CSV.")
