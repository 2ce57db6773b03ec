import hashlib
import io
import json
import random
import zipfile
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from tailwise import InvalidInputError, TailDetector, TooLargeError, simulate_logistic
from tailwise.core.quantiles import PROBABILITIES
from tailwise.runtime import AnomalyScore, read_model
from tailwise.tasks.regression._distributions import Distributions
from tailwise.tasks.regression._scale import Scale
from tests.runtime.models import (
    BOOSTING,
    FOREST,
    awkward_rows,
    exported,
    fit,
    fit_costs,
    fit_regressor,
    to_bytes,
)

ROWS = awkward_rows(80)
METADATA = {"card": {"name": "café", "classes": [False, True], "k": 3, "gain": None}, "schema": {}}
ODD_VALUES = [
    *(
        None,
        True,
        "",
        "raw",
        "given",
        "gaps",
        "student_t",
        "linear",
        "arrays/0",
        "arrays/8",
        "uint32",
    ),
    *(-1, 0, 1, 2, 0.5, 1e-320, 1e308, -1e308, 2**31, 2**63, 2**70, float("nan")),
    *([], {}, [0], [2**39, 0], [[]]),
]
OF_CLASSES = {
    "class_trees": (FOREST, {"name": "boosting", "max_iter": 2}),
    "class_others": (LogisticRegression(), "knn"),
}


@pytest.fixture(
    scope="module",
    params=["trees", "others", "auto", "regression", "costs", "base", *OF_CLASSES, "anomaly"],
)
def content(request):
    if request.param in OF_CLASSES:
        return to_bytes(exported(fit(*OF_CLASSES[request.param], n=80, classes=3)), METADATA)
    if request.param == "anomaly":
        rows = ROWS[:40].copy()
        rows[::2, 0] = np.nan
        return to_bytes(exported(TailDetector().fit(rows)), METADATA)
    if request.param == "costs":
        return to_bytes(exported(fit_costs()), METADATA)
    if request.param == "regression":
        predictor = exported(fit_regressor())
        member = (predictor.bulk[0]._replace(weight=1.0),)
        return to_bytes(replace(predictor, extreme=member, bulk=member, ramps=None), METADATA)
    if request.param == "base":
        base = HistGradientBoostingClassifier(max_iter=5).fit(*simulate_logistic(200, seed=3))
        return to_bytes(exported(fit("margin", None, n=80, base_model=base)), METADATA)
    if request.param == "auto":
        model = fit(None, None, n=80, method="auto", norm="l2", missing=True)
        return to_bytes(exported(model), METADATA)
    margin = {"name": "margin", "loss": "student_t", "df": 2}
    learners = (FOREST, BOOSTING) if request.param == "trees" else (margin, "knn")
    return to_bytes(exported(fit(*learners, n=80)), METADATA)


def unpack(content):
    """Read a model file as its documentation says, with none of tailwise's code."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        manifest = json.loads(archive.read("manifest.json"))
        return manifest, {
            name: np.frombuffer(archive.read(name), entry["dtype"]).reshape(entry["shape"]).copy()
            for name, entry in manifest["arrays"].items()
        }


def repair(manifest, arrays):
    for name, array in arrays.items():
        digest = hashlib.sha256(array.tobytes()).hexdigest()
        manifest["arrays"][name] = {
            "dtype": str(array.dtype),
            "shape": array.shape,
            "sha256": digest,
        }
    return manifest, arrays


def repack(manifest, arrays, compression=zipfile.ZIP_STORED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", compression) as archive:
        archive.writestr("manifest.json", json.dumps(manifest))
        for name, array in arrays.items():
            archive.writestr(name, array.tobytes())
    return file.getvalue()


def refusal(content):
    with pytest.raises(InvalidInputError) as error:
        read_model(content)
    assert error.value.code == "invalid_model_file"
    return error.value.message


def outcome(content):
    """Whether a file is refused or harmless. Anything else fails the test."""
    try:
        predictor, _ = read_model(content)
    except InvalidInputError:
        return "refused"
    for rows in (ROWS, ROWS[-1:]):
        scores = predictor.score(rows, explain=True, plain=True)
        for outputs in (scores.outputs, scores.plain_outputs):
            if isinstance(predictor.scorers[0], AnomalyScore):
                assert ((outputs >= 0) & (outputs < np.inf)).all()
            elif predictor.n_outputs <= 3:
                assert ((outputs >= 0) & (outputs <= 1 + 1e-9)).all()
                assert predictor.n_outputs == 1 or np.allclose(outputs.sum(axis=1), 1, atol=1e-4)
            else:
                assert np.isfinite(outputs).all()
                assert (np.diff(outputs[:, : len(PROBABILITIES)]) >= 0).all()
                assert Distributions.of(Scale(whole=len(rows) == 1), outputs).mean().shape == (
                    len(rows),
                )
        assert np.isfinite(scores.radius).all()
        assert np.isfinite(scores.angle).all()
    return "harmless"


def test_a_file_reads_back_to_the_same_bytes(content):
    predictor, metadata = read_model(content)
    assert metadata == METADATA
    assert to_bytes(predictor, metadata) == content
    repacked, _ = read_model(repack(*unpack(content)))
    assert_array_equal(repacked.score(ROWS).outputs, predictor.score(ROWS).outputs)


def test_the_same_fit_gives_the_same_bytes():
    first, second = (to_bytes(exported(fit(FOREST, BOOSTING))) for _ in range(2))
    assert first == second
    assert {entry.date_time[0] for entry in zipfile.ZipFile(io.BytesIO(first)).infolist()} == {1980}


def test_refusals_name_their_cause(content):
    manifest, arrays = unpack(content)
    assert "not a zip file" in refusal(b"")
    assert "upgrade" in refusal(repack(manifest | {"format": 2}, arrays))
    assert "newer" in refusal(repack(manifest | {"novelty": 1}, arrays))
    assert "compressed" in refusal(repack(manifest, arrays, zipfile.ZIP_DEFLATED))
    assert "manifest lists" in refusal(repack(manifest, arrays | {"stray": ROWS}))
    assert "checksum" in refusal(repack(manifest, arrays | {"arrays/0": ROWS}))
    with pytest.raises(TooLargeError, match="limit is 100"):
        read_model(content, max_bytes=100)


@pytest.mark.parametrize(
    ("jump", "slot"), [(0, 2), (10**6, 2), (1, 0), (1, 10)], ids=["loop", "far", "leaf", "column"]
)
def test_an_unsafe_node_is_refused(jump, slot):
    manifest, arrays = unpack(to_bytes(exported(fit(FOREST, FOREST, n=80))))
    arrays[manifest["model"]["scorers"][1]["nodes"]][0, 1] = jump << 4 | slot
    assert "points outside" in refusal(repack(*repair(manifest, arrays)))


def test_a_model_that_would_stall_on_each_row_is_refused():
    manifest, arrays = unpack(to_bytes(exported(fit(FOREST, FOREST, n=80))))
    trees = manifest["model"]["scorers"][1]
    chain = np.zeros((100_000, 2), np.uint32)
    chain[:-2, 1] = 1 << 4 | 2
    arrays |= {trees["nodes"]: chain, trees["starts"]: np.array([0, len(chain)])}
    manifest["model"]["bulk"] = 64 * [{"weight": 1 / 64, "view": "raw", "scorer": 1}]
    assert "one row would take" in refusal(repack(*repair(manifest, arrays)))


def test_fuzz_bytes(content):
    rng, outcomes = random.Random(0), Counter()
    expected = read_model(content)[0].score(ROWS).outputs
    for _ in range(1500):
        damaged = bytearray(content)
        # The zip's own bookkeeping, at the end, gets half of the damage.
        place = rng.randrange(rng.choice([0, len(content) - 800]), len(content))
        if rng.random() < 0.1:
            del damaged[place : place + rng.choice([1, 100, len(content)])]
        else:
            damaged[place] ^= rng.choice([1, 8, 32, 128, 255])
        outcomes[result := outcome(bytes(damaged))] += 1
        if result == "harmless":
            assert_array_equal(read_model(bytes(damaged))[0].score(ROWS).outputs, expected)
    assert outcomes["refused"] > 1000


def test_fuzz_arrays_with_repaired_checksums(content):
    rng, outcomes = random.Random(0), Counter()
    for _ in range(800):
        manifest, arrays = unpack(content)
        name = rng.choice(list(arrays))
        array, flat = arrays[name], arrays[name].reshape(-1)
        place = rng.choice([0, -1, rng.randrange(flat.size)])
        match rng.randrange(4):
            case 0:
                reshaped = array[:0], array[1:], array[::-1], array.T, array[..., :1], array[None]
                arrays[name] = rng.choice([*reshaped, *arrays.values()])
            case 1 if array.dtype.kind == "f":
                limits = np.finfo(array.dtype)
                flat[place] = rng.choice([np.nan, np.inf, 0, limits.max, limits.min, limits.tiny])
            case 1 if array.dtype.kind in "iu":
                limits = np.iinfo(array.dtype)
                flat[place] = rng.choice([0, 1, 2, 4, 17, 18, limits.max, limits.min])
            case _:
                flat.view(np.uint8)[rng.randrange(flat.nbytes)] ^= 1 << rng.randrange(8)
        outcomes[outcome(repack(*repair(manifest, arrays)))] += 1
    assert min(outcomes["refused"], outcomes["harmless"]) > 50


def places(node):
    """Every container in a JSON value, with each of its keys."""
    if isinstance(node, dict | list):
        for key in node if isinstance(node, dict) else range(len(node)):
            yield node, key
            yield from places(node[key])


def test_fuzz_every_field_of_the_manifest(content):
    (manifest, arrays), outcomes = unpack(content), Counter()
    top = [(manifest, key) for key in manifest]
    for node, key in [*top, *places(manifest["model"]), *places(manifest["arrays"]["arrays/3"])]:
        sound = node[key]
        for node[key] in ODD_VALUES:
            outcomes[outcome(repack(manifest, arrays))] += 1
        node[key] = sound
    assert min(outcomes["refused"], outcomes["harmless"]) > 20
