"""Shows that files need not be made again. A seal ties their content to the fingerprint of their inputs."""

import hashlib
from collections.abc import Mapping

from nsbench._store.checksums import checksums
from nsbench._store.record import FolderRecord

_WHOLE_FOLDER = "."


def seal_files(record: FolderRecord, files: Mapping[str, bytes], fingerprints: Mapping[str, str]) -> None:
    """Replaces all earlier seals. They are saved when the files are written."""
    record.seals = {name: _seal(fingerprint, files[name]) for name, fingerprint in fingerprints.items()}


def reusable_files(record: FolderRecord, fingerprints: Mapping[str, str]) -> dict[str, bytes]:
    """The content of those files that were made from the same inputs, and are still as written."""
    reusable = {}
    for name, fingerprint in fingerprints.items():
        path = record.folder / name
        if name in record.seals and path.is_file():
            content = path.read_bytes()
            if record.seals[name] == _seal(fingerprint, content):
                reusable[name] = content
    return reusable


def seal_folder(record: FolderRecord, fingerprint: str) -> None:
    """Records that all of nsbench's files, as they now are, were made from these inputs."""
    record.seals[_WHOLE_FOLDER] = _seal_of_folder(record, fingerprint)
    record.save()


def is_folder_sealed(record: FolderRecord, fingerprint: str) -> bool:
    seal = record.seals.get(_WHOLE_FOLDER)
    return seal is not None and seal == _seal_of_folder(record, fingerprint)


def _seal_of_folder(record: FolderRecord, fingerprint: str) -> str:
    return _seal(fingerprint, repr(checksums(record.folder, record.digests)).encode())


def _seal(fingerprint: str, content: bytes) -> str:
    return hashlib.sha256(fingerprint.encode() + content).hexdigest()[:16]
