"""Recognising a file by its content without reading all of it."""

import hashlib
from pathlib import Path


def sample_file(path: Path, pieces: int, piece_bytes: int) -> bytes:
    """A digest of the file's length and of evenly spread pieces, both ends included. A small file is read whole."""
    with path.open("rb", buffering=0) as file:
        length = file.seek(0, 2)
        digest = hashlib.sha256(str(length).encode())
        pieces = min(pieces, length // piece_bytes + 2)
        for piece in range(pieces):
            file.seek(max(0, length - piece_bytes) * piece // (pieces - 1))
            digest.update(file.read(piece_bytes))
    return digest.digest()
