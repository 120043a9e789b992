"""The sheet of an Excel workbook that holds the table, as CSV."""

import csv
import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from nsbench._common.errors import UsageError
from nsbench._common.wording import quoted_list
from nsbench._data.formats.header import HEAD_LINES, name_key
from nsbench._data.formats.streams import reading


def sheet_as_csv(path: Path, wanted: Sequence[str]) -> tuple[str, str]:
    """The name and text, with a line for each row, of the one visible sheet that has the `wanted` columns."""
    try:
        with reading(path), path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            sheets = [
                book.get_sheet_by_name(about.name)
                for about in book.sheets_metadata
                if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible
            ]
            sheet = _chosen(path, [sheet for sheet in sheets if sheet.height], {*map(name_key, wanted)})
            rows = sheet.to_python(skip_empty_area=False)
    except CalamineError:
        raise UsageError(
            f"{path} is a zip or a damaged workbook. Unpack it, or save the sheet as CSV."
        ) from None
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_text, row) for row in rows)
    return sheet.name, text.getvalue()


def _chosen(path: Path, sheets: list[Any], keys: set[str]) -> Any:
    if not sheets:
        raise UsageError(f"{path} is empty. It needs a header and rows below it.")
    heads = (sheet.to_python(skip_empty_area=False, nrows=HEAD_LINES) for sheet in sheets)
    found = [
        max((len(keys & {name_key(_text(c)) for c in row}) for row in head), default=0) for head in heads
    ]
    best = [sheet for sheet, count in zip(sheets, found, strict=True) if count == max(found)]
    if best[1:] and max(found) in (0, len(keys)):
        names = quoted_list([sheet.name for sheet in best])
        problem = (
            f"sheets {names} each have the columns"
            if max(found)
            else f"it is unclear which of sheets {names} to read"
        )
        raise UsageError(f"{path}: {problem}. Hide all but one, or save each that you want as its own file.")
    return best[0]


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        # A fourth decimal keeps 1.234 from being taken for 1234.
        return re.sub(r"\.\d{3}$", r"\g<0>0", repr(value).removesuffix(".0"))
    return " ".join(str(value).splitlines())
