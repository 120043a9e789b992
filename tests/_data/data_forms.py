"""One table, saved in the ways that people and spreadsheets save it."""

import csv
import gzip
import io
import json
import re

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq


def text(rows, delimiter=",", end="\n", quoting=csv.QUOTE_MINIMAL):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter, lineterminator=end, quoting=quoting).writerows(rows)
    return buffer.getvalue()


def each(rows, change):
    return [rows[0], *([change(cell) for cell in row] for row in rows[1:])]


def decimal_commas(rows):
    return each(rows, lambda cell: re.sub(r"^(-?\d+)\.(\d+)$", r"\1,\2", cell))


def parquet(rows):
    buffer = io.BytesIO()
    pq.write_table(pa.table({name: cells for name, *cells in zip(*rows, strict=True)}), buffer)
    return buffer.getvalue()


def json_lines(rows):
    return "".join(json.dumps(dict(zip(rows[0], row, strict=True))) + "\n" for row in rows[1:])


def workbook(*hidden, **sheets):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


FORMS = {
    "clean": text,
    "bom": lambda rows: text(rows).encode("utf-8-sig"),
    "crlf": lambda rows: text(rows, end="\r\n"),
    "cr": lambda rows: text(rows, end="\r"),
    "no final newline": lambda rows: text(rows).rstrip(),
    "utf-16": lambda rows: text(rows, "\t", "\r\n").encode("utf-16"),
    "utf-16 big-endian": lambda rows: ("\ufeff" + text(rows)).encode("utf-16-be"),
    "windows-1252": lambda rows: text(rows).encode("cp1252"),
    "separate accents": lambda rows: text(rows).replace("é", "e\u0301", 1),
    "semicolons": lambda rows: text(rows, ";"),
    "semicolons, decimal commas": lambda rows: text(decimal_commas(rows), ";"),
    "quoted decimal commas": lambda rows: text(decimal_commas(rows)),
    "tabs": lambda rows: text(rows, "\t"),
    "tabs, decimal commas": lambda rows: text(decimal_commas(rows), "\t"),
    "all quoted": lambda rows: text(rows, quoting=csv.QUOTE_ALL),
    "spaces before quotes": lambda rows: text(rows, quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "stray spaces": lambda rows: text([[f" {cell} " for cell in row] for row in rows]),
    "title": lambda rows: "Spring campaign, final\n\n" + text(rows),
    "padded title": lambda rows: text([["Spring"] + [""] * (len(rows[0]) - 1), *rows]),
    "export details": lambda rows: "Exported,2024-03-01\nRows,12\n\n" + text(rows),
    "sep line": lambda rows: "sep=;\r\n" + text(decimal_commas(rows), ";", "\r\n"),
    "empty rows": lambda rows: text([[], rows[0], [], rows[1], [""] * len(rows[0]), [" "], *rows[2:], []]),
    "trailing separator": lambda rows: text([[*row, ""] for row in rows]),
    "pandas index": lambda rows: text([[i - 1 if i else "", *row] for i, row in enumerate(rows)]),
    "gzip": lambda rows: gzip.compress(text(rows).encode()),
    "gzipped utf-16": lambda rows: gzip.compress(text(rows).encode("utf-16")),
    "parquet": parquet,
    "json lines": json_lines,
    "gzipped json lines": lambda rows: gzip.compress(
        json_lines(rows).replace("\n", "\r\n\r\n").encode("utf-8-sig")
    ),
    "workbook": lambda rows: workbook(data=rows),
}


def saved(folder, content, name="data.csv"):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def table(content):
    return list(csv.reader(io.StringIO(content)))


def rows_of(pools):
    arms = [pools.arms[arm] for arm in pools.arm]
    return list(zip(pools.period.tolist(), arms, pools.reward.tolist(), pools.count.tolist(), strict=True))
