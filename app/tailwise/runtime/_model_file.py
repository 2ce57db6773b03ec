"""The model file: an uncompressed zip of manifest.json and raw arrays, with no code in it."""

import hashlib
import io
import zipfile
from typing import Any, BinaryIO

import numpy as np
import orjson
from pydantic import ValidationError

from tailwise.contract.errors import InvalidInputError, TooLargeError

from ._manifest import FORMAT, ArrayEntry, Manifest, PredictorEntry, describe, fields_of
from ._predictor import Predictor

_MANIFEST = "manifest.json"
_MAX_MANIFEST_BYTES = 2**26
_MAX_FILES = 1024
_ZIP_ERRORS = (zipfile.BadZipFile, EOFError, OverflowError, RuntimeError)


def write_model(file: BinaryIO, predictor: Predictor, metadata: dict[str, Any]) -> None:
    """Write a predictor and its plain-JSON metadata. The same input gives the same bytes."""
    contents: dict[str, bytes] = {}
    entries: dict[str, dict[str, Any]] = {}

    def store(array: Any) -> Any:
        if not isinstance(array, np.ndarray):
            return array.item() if isinstance(array, np.generic) else fields_of(array)
        name = f"arrays/{len(contents)}"
        contents[name] = array.astype(array.dtype.newbyteorder("<"), copy=False).tobytes()
        digest = hashlib.sha256(contents[name]).hexdigest()
        entries[name] = {"dtype": array.dtype.name, "shape": array.shape, "sha256": digest}
        return name

    model = orjson.loads(orjson.dumps(describe(predictor), store, orjson.OPT_PASSTHROUGH_DATACLASS))
    manifest = {"format": FORMAT, "metadata": metadata, "model": model, "arrays": entries}
    text = orjson.dumps(manifest, option=orjson.OPT_INDENT_2 | orjson.OPT_SERIALIZE_NUMPY)
    if len(text) > _MAX_MANIFEST_BYTES:
        raise TooLargeError(
            f"The model's card and schema take {len(text):,} bytes, and a model file holds "
            f"{_MAX_MANIFEST_BYTES:,}; use fewer columns or categories."
        )
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in {_MANIFEST: text, **contents}.items():
            archive.writestr(zipfile.ZipInfo(name), content)  # dated 1980, not today


def read_model(content: bytes, *, max_bytes: int | None = None) -> tuple[Predictor, dict[str, Any]]:
    """The predictor and the metadata in a model file, once every part of it has been checked.

    The predictor's arrays take no more memory than the file does, so ``max_bytes`` bounds both.
    """
    if max_bytes is not None and len(content) > max_bytes:
        raise TooLargeError(
            f"The model file has {len(content):,} bytes and the limit is {max_bytes:,}; "
            "raise the limit, or fit a smaller model."
        )
    try:
        files = _unzip(content)
        manifest = _read_manifest(files.pop(_MANIFEST))
        if files.keys() != manifest.arrays.keys():
            raise ValueError("its arrays are not those that the manifest lists")
        arrays = {name: _read_array(name, files[name], manifest.arrays[name]) for name in files}
        entry = PredictorEntry.model_validate(manifest.model, context=arrays)
        return entry.build(), manifest.metadata
    except InvalidInputError:
        raise
    except (ValueError, *_ZIP_ERRORS) as error:
        raise InvalidInputError(
            f"This is not a sound tailwise model file: {_reason(error):.300}. "
            "Save or download the model again.",
            "invalid_model_file",
        ) from error


def _unzip(content: bytes) -> dict[str, bytes]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        entries = archive.infolist()
        if _MANIFEST not in archive.namelist():
            raise ValueError(f"it has no {_MANIFEST}")
        if len(entries) > _MAX_FILES or len(entries) > len(set(archive.namelist())):
            raise ValueError("it holds too many files")
        if any(entry.compress_type != zipfile.ZIP_STORED for entry in entries):
            raise ValueError("its files are compressed")
        if sum(max(entry.file_size, entry.compress_size) for entry in entries) > len(content):
            raise ValueError("its files claim more bytes than it has")
        return {entry.filename: archive.read(entry) for entry in entries}


def _read_manifest(text: bytes) -> Manifest:
    if len(text) > _MAX_MANIFEST_BYTES:
        raise ValueError("its manifest is too large")
    manifest = orjson.loads(text)
    match manifest:
        case {"format": int(number)} if number > FORMAT:
            raise InvalidInputError(
                f"The model file has format {number}, and this release reads up to {FORMAT}; "
                "upgrade tailwise.",
                "invalid_model_file",
            )
    return Manifest.model_validate(manifest)


def _read_array(name: str, content: bytes, entry: ArrayEntry) -> np.ndarray:
    if hashlib.sha256(content).hexdigest() != entry.sha256:
        raise ValueError(f"the checksum of {name} is wrong")
    if entry.dtype == "bool":
        return np.frombuffer(content, np.uint8).reshape(entry.shape) != 0
    array = np.frombuffer(content, np.dtype(entry.dtype).newbyteorder("<"))
    return array.astype(entry.dtype, copy=False).reshape(entry.shape)


def _reason(error: Exception) -> str:
    if not isinstance(error, ValidationError):
        return str(error) or "it is cut short"
    problem = error.errors()[0]
    place = ".".join(map(str, problem["loc"][:6])) or _MANIFEST
    if problem["type"] in ("extra_forbidden", "unexpected_keyword_argument", "union_tag_invalid"):
        return f"{place} is unknown to this release, and may need a newer one"
    return f"{place}: {problem['msg'].removeprefix('Value error, ')}"
