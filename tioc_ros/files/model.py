"""The model file: a NumPy .npz archive of plain arrays, one of which is a JSON header."""

import importlib
import json
import zipfile
import zlib
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from tioc_ros.camera.model import Model
from tioc_ros.errors import InputError
from tioc_ros.faults import Code
from tioc_ros.files.atomic import atomic_path
from tioc_ros.settings.camera import Court, Limits

FORMAT = "tioc_ros model"
VERSION = 2
BUILTIN = Path("builtin")
"""Stands for the built-in model wherever a model's path does."""
BUILTIN_PATH = Path(__file__).with_name("builtin.npz")
MAX_BYTES = 256 * 2**20
# By name, so that a rig loads only the method that it runs.
_METHODS = {
    "live": ("tioc_ros.camera.methods.live.learned", "LiveParameters"),
    "paper": ("tioc_ros.camera.methods.paper.learned", "PaperParameters"),
}
_LEARNED = "learned."
DAMAGE = (
    zipfile.BadZipFile,
    TokenError,
    SyntaxError,
    zlib.error,
    EOFError,
    LookupError,
    TypeError,
    ValueError,
    RuntimeError,
    AttributeError,
)
"""What reading an archive raises if it is of another kind, or damaged."""


def write_model(path: Path, model: Model) -> None:
    described, learned = model.learned.to_stored()
    header = {
        "format": FORMAT,
        "version": VERSION,
        "method": model.learned.method,
        "settings": model.court.as_overrides() | model.limits.as_overrides(),
        "pan_range_deg": model.pan_range_deg,
        "zero_bearing_deg": model.zero_bearing_deg,
        "zero_tilt_deg": model.zero_tilt_deg,
        "has_operator": model.has_operator,
        "learned": described,
        "simulated": model.simulated,
        "summary": dict(model.summary),
    }
    arrays: dict[str, Any] = {_LEARNED + name: array for name, array in learned.items()}
    arrays |= {"regression": model.regression, "fingerprints": model.fingerprints}
    with atomic_path(path) as draft, draft.open("wb") as stream:
        np.savez_compressed(stream, **arrays, header=np.array(json.dumps(header)))


def read_model(path: Path) -> Model:
    try:
        arrays = read_arrays(BUILTIN_PATH if path == BUILTIN else path)
        header = json.loads(arrays["header"].item())
        if header["format"] != FORMAT:
            raise ValueError(header["format"])
        if header["version"] > VERSION:
            raise InputError(
                f"its format is version {header['version']}, and this tioc_ros reads up to {VERSION}: upgrade"
            )
        return _model_from(header, arrays)
    except OSError as error:
        cause = f"cannot read the model: {error.strerror or error}"
        raise Code.MODEL_UNREADABLE.error(path=path, cause=cause) from error
    except InputError as error:
        raise Code.MODEL_UNREADABLE.error(path=path, cause=error) from error
    except DAMAGE as error:
        cause = f"not a tioc_ros model, or a truncated or damaged one ({error})"
        raise Code.MODEL_UNREADABLE.error(path=path, cause=cause) from error


def read_arrays(path: Path) -> dict[str, Any]:
    """Return an .npz archive's arrays by name. Unlike `np.load`, refuse one that unpacks to too much."""
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
            raise InputError(f"it unpacks to over {MAX_BYTES >> 20} MiB, the limit for a model")
        return {
            name.removesuffix(".npy"): np.lib.format.read_array(archive.open(name), allow_pickle=False)
            for name in archive.namelist()
        }


def _model_from(header: dict[str, Any], arrays: dict[str, Any]) -> Model:
    module, class_name = _METHODS[header["method"]]
    stored = {name.removeprefix(_LEARNED): array for name, array in arrays.items() if name.startswith(_LEARNED)}
    court, zero_bearing_deg = Court().overridden(header["settings"]), float(header["zero_bearing_deg"])
    if header["version"] == 1:
        header = {"zero_tilt_deg": 0.0, "has_operator": True, "learned": {}} | header
        arrays = {"fingerprints": np.empty(0, np.int64)} | arrays
        if header["method"] == "live":
            from tioc_ros.files.model_version_1 import migrated_live

            header["learned"], stored = migrated_live(stored, court, zero_bearing_deg).to_stored()
    low_deg, high_deg = header["pan_range_deg"]
    return Model(
        learned=getattr(importlib.import_module(module), class_name).from_stored(header["learned"], stored),
        court=court,
        limits=Limits().overridden(header["settings"]),
        pan_range_deg=(float(low_deg), float(high_deg)),
        zero_bearing_deg=zero_bearing_deg,
        regression=arrays["regression"],
        simulated=bool(header["simulated"]),
        summary=header["summary"],
        zero_tilt_deg=float(header["zero_tilt_deg"]),
        fingerprints=arrays["fingerprints"],
        has_operator=bool(header["has_operator"]),
    )
