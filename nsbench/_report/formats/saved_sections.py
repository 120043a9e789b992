"""A command's own part of a report, as the file from which `nsbench report` builds it again."""

import json
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from nsbench._report.content import DRAWINGS, Item, Picture, ReportTable, Section
from nsbench._report.formats.json_values import decode, encode

FORMAT = 1


class OwnReport(NamedTuple):
    title: str
    sections: Sequence[Section] = ()
    folders: Sequence[str] = ()  # Those whose regret report follows, from the report's folder.
    leading: Sequence[str] = ()  # The policies whose results come before all else.


class TooNewError(Exception):
    """The file needs a later release."""


def dumps(report: OwnReport) -> bytes:
    sections = [{"title": s.title, "items": list(map(_stored, s.items))} for s in report.sections]
    content = {"format": FORMAT, "title": report.title, "folders": report.folders, "leading": report.leading}
    return json.dumps(content | {"sections": sections}).encode()


def loads(text: bytes, prepare: Callable[[str], None] = lambda name: None) -> OwnReport:
    """`prepare` is given each drawing's name, so that it can import the module that marks it."""
    content = json.loads(text)
    if content["format"] > FORMAT:
        raise TooNewError(f"has format {content['format']}, and this nsbench reads up to {FORMAT}")
    sections = [
        Section(_text(section["title"]), [_item(item, prepare) for item in section["items"]])
        for section in content["sections"]
    ]
    folders, leading = list(map(_text, content["folders"])), list(map(_text, content.get("leading", ())))
    return OwnReport(_text(content["title"]), sections, folders, leading)


def _stored(item: Item) -> Any:
    if isinstance(item, str):
        return item
    if isinstance(item, ReportTable):
        fields = vars(item) | {"bold": sorted(item.bold)}
        return {"kind": "table"} | {key: encode(value) for key, value in fields.items()}
    call = partial(item.drawing)
    names = [name for name, function in DRAWINGS.items() if function is call.func]
    if not names:
        raise TypeError(f"{call.func} must be marked with @drawing(NAME)")
    arguments = {"args": encode(list(call.args)), "keywords": encode(call.keywords)}
    return {"kind": "picture"} | vars(item) | {"drawing": names[0], **arguments}


def _item(stored: Any, prepare: Callable[[str], None]) -> Item:
    if isinstance(stored, str):
        return _text(stored)
    fields = {key: decode(value) for key, value in stored.items()}
    if fields.pop("kind") == "table":
        fields["bold"] = set(fields["bold"])
        fields.pop("underlined", None)  # The first files of this format have it, always empty.
        return ReportTable(**fields)
    prepare(name := fields["drawing"])
    if name not in DRAWINGS:
        raise TooNewError(f"names the drawing {name!r:.60}, which this nsbench lacks")
    call = partial(DRAWINGS[name], *fields["args"], **fields["keywords"])
    return Picture(fields["name"], fields["caption"], call, fields.get("policy"), fields.get("env"))


def _text(stored: Any) -> str:
    if not isinstance(stored, str):
        raise TypeError(f"{stored!r:.60} is not text")
    return str(decode(stored))
