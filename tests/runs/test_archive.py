import io
import json
import random
import shutil
import zipfile

import numpy as np
import pytest

from engine.data.dataset import make_dataset, write_dataset
from engine.errors import GlassnetError
from engine.runs import archive, control
from engine.runs.archive import pack, unpack
from engine.runs.comparison import summarise
from engine.runs.fine_tune import keep_example, kept_examples
from engine.runs.store import all_runs, create_run
from engine.runs.worker import train
from engine.training.config import RunConfig
from pages.components.compare.comparison_figures import run_row
from pages.components.compare.run_files import metrics_csv
from pages.components.figures.curves import training_curves
from pages.components.figures.overlay import overlay

PICTURES = np.random.default_rng(0).integers(0, 256, (200, 6, 6, 3), np.uint8)
CONFIG = RunConfig(dataset="own", layers="conv 2, batchnorm, relu", epochs=2, inputs="z-score")


@pytest.fixture
def run(home):
    """Paused half-way, on a dataset that no other store has."""
    parts = np.repeat([0, 1, 2], [100, 60, 40])
    dataset = make_dataset("own", PICTURES, np.arange(200) % 2, parts, ["猫", "<b>"])
    write_dataset(dataset, home / "datasets" / "own")
    run = create_run(CONFIG, "../宿題 *1*", group="a-sweep")
    train(run, one_epoch=True)
    keep_example(run, PICTURES[0], 1)
    return run


def load(data):
    return unpack(io.BytesIO(data), "work.glassnet")


def members(data):
    with zipfile.ZipFile(io.BytesIO(data)) as zipped:
        return {name: zipped.read(name) for name in zipped.namelist()}


def zipped(files, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", compression) as target:
        for name, data in files.items():
            target.writestr(name, data)
    return file.getvalue()


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def with_value(text, path, value):
    inner = whole = json.loads(text)
    for key in path[:-1]:
        inner = inner[key]
    inner[path[-1]] = value
    return json.dumps(whole).encode()


def test_a_run_predicts_and_compares_on_a_computer_without_its_dataset(run, new_home, monkeypatch):
    data, expected, state = pack(run), run.model().probabilities(PICTURES), run.state()
    monkeypatch.setenv("GLASSNET_HOME", str(new_home()))
    copy = load(data)
    assert np.array_equal(copy.model().probabilities(PICTURES), expected)
    assert (copy.name, copy.state(), copy.record.group) == ("../宿題 *1*", state, "")
    assert copy.curve().tobytes() == run.curve().tobytes()
    assert np.array_equal(kept_examples(copy)[0], PICTURES[:1])
    assert [each.run for each in summarise()[0]] == [copy]


def test_a_copy_overwrites_nothing_and_resumes_to_the_same_weights(run):
    copy = load(pack(run))
    assert (copy.name, len(all_runs())) == ("../宿題 *1* (2)", 2)
    assert train(copy).weights_digest == train(run).weights_digest
    assert load(pack(copy)).state() == copy.state()


def test_diverged_and_stopped_runs_travel_too(run):
    wild = create_run(CONFIG.replace(optimizer="sgd", learning_rate=1000, l2=100, epochs=9))
    assert train(wild).status == "diverged"
    assert train(run, watch=lambda state: control.stop(run)).status == "stopped"
    for each in (wild, run):
        assert load(pack(each)).state() == each.state()


def test_what_export_writes_import_opens(run):
    (run.folder / "curve.bin").write_bytes(b"")
    assert len(load(pack(run)).curve()) == 0
    (run.folder / "curve.bin").write_bytes(b"\xff" * 72)
    with pytest.raises(GlassnetError, match="cannot be saved as a run file: its curves"):
        pack(run)


def test_the_most_classes_with_the_longest_names_travel(home):
    names, rows = [f"{n:猫>100}" for n in range(10_000)], np.arange(10_000)
    images = np.random.default_rng(0).integers(0, 256, (10_000, 2, 2, 1), np.uint8)
    write_dataset(make_dataset("own", images, rows, rows * 0, names), home / "datasets" / "own")
    run = create_run(RunConfig(dataset="own", epochs=1, train_images=10))
    train(run, cores=1)
    assert load(pack(run)).model().classes == tuple(names)


def test_names_in_the_file_choose_no_path(run, home):
    before = set(home.parent.rglob("*"))
    strays = dict.fromkeys(["../../stray", "weights/../../stray", "request-1.json"], b"{}")
    copy = load(zipped(members(pack(run)) | strays))
    added = set(home.parent.rglob("*")) - before
    assert all(path.is_relative_to(copy.folder) for path in added)
    assert {path.name for path in copy.folder.iterdir()} == {
        *("run.json", "state.json", "name.txt", "curve.bin"),
        *("weights", "checkpoint.npz", "taught.npz"),
    }


def test_each_kind_of_bad_file_is_refused_with_its_cause(run, home, monkeypatch):
    good = members(pack(run))
    best = f"weights/{run.state().model_step}/weights.npy"
    weights = run.model().weights

    def edited(name, path, value):
        return zipped(good | {name: with_value(good[name], path, value)})

    vast = io.BytesIO()
    header = {"descr": "|u1", "fortran_order": False, "shape": (10**12, 6, 6, 3)}
    np.lib.format.write_array_header_1_0(vast, header)
    cases = [
        (b"", "not a Glassnet run file"),
        (pack(run)[:-30], "cut short"),
        (zipped({"photo.jpg": b""}), "not a Glassnet run file"),
        (zipped(good, zipfile.ZIP_BZIP2), "unusual way"),
        (zipped(good | {str(n): b"" for n in range(1000)}), "too many parts"),
        (zipped(good | {"name.txt": bytes(2_000_000)}, zipfile.ZIP_DEFLATED), "too long"),
        (zipped(good | {best: npy(np.array([{}], object))}), "wrong size or type"),
        (zipped(good | {best: npy(weights * np.nan)}), "not numbers"),
        (zipped(good | {best: npy(weights * 2)}), "do not match their digest"),
        (zipped(good | {"taught/images.npy": vast.getvalue()}), "wrong size or type"),
        (zipped(good | {"taught/labels.npy": npy(np.int32([2]))}), "no class"),
        (edited("run.json", ["format"], 99), "newer Glassnet"),
        (edited("run.json", ["config", "layers"], "dense 9000, dense 9000"), "25 million"),
        (edited("run.json", ["dataset", "mean"], [1.0]), "dataset makes no sense"),
        (edited("state.json", ["temperature"], 0), "figures make no sense"),
        (edited("state.json", ["model_step"], 77), "weights are missing"),
    ]
    for data, cause in cases:
        with pytest.raises(GlassnetError, match=f"^work.glassnet .*{cause}"):
            load(data)
    monkeypatch.setattr(archive, "MOST_BYTES", 10_000)
    with pytest.raises(GlassnetError, match="more than 1 GB"):
        load(zipped(good | {"padding": bytes(20_000)}, zipfile.ZIP_DEFLATED))
    assert list((home / "runs").iterdir()) == [run.folder]


ODD_VALUES = [
    *(None, True, -1, 0, 1, 3, 10**30, 10**400, 1e-320, 1e308, float("nan"), float("inf")),
    *("", "../x", "running", "mnist", "dense 5", "\ud800", "x" * 5000, "0001-01-01T00:00:00Z"),
    *([], {}, [0], [[0, 1]], [[10**400, 1]], [10**9, 10**9, 3], ["a", "a"]),
]


def scrambled(data, rng, within=None):
    data = bytearray(data)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(min(within or len(data), len(data)) or 1)
        new = rng.choice([rng.randbytes(1), b"\xff" * 4, b"\0", b"9", b"(", b"-"])
        data[at : at + (len(new) if rng.random() < 0.9 else rng.randrange(50))] = new
    return bytes(data)


def mutant(good, rng):
    name, kind = rng.choice(sorted(good)), rng.randrange(6)
    if kind == 0:
        return scrambled(zipped(good, rng.choice([0, 8]))[::-1], rng, rng.choice([900, None]))[::-1]
    if kind == 1:
        return zipped({other: data for other, data in good.items() if other != name})
    if kind in (2, 3):
        return zipped(good | {name: scrambled(good[name], rng, 128 if kind == 2 else None)})
    name = rng.choice(["run.json", "run.json", "state.json", "checkpoint.json"])
    inner, path = json.loads(good[name]), []
    while inner and isinstance(inner, dict | list) and (not path or rng.random() < 0.85):
        path.append(rng.choice(list(inner) if isinstance(inner, dict) else range(len(inner))))
        inner = inner[path[-1]]
    return zipped(good | {name: with_value(good[name], path, rng.choice(ODD_VALUES))})


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("count", [300, pytest.param(6000, marks=pytest.mark.soak)])
def test_fuzzed_files_give_a_clear_error_or_a_run_that_works(run, home, count):
    good, rng, accepted = members(pack(run)), random.Random(count), 0
    for _ in range(count):
        try:
            copy = load(mutant(good, rng))
        except GlassnetError as error:
            assert str(error).startswith("work.glassnet ") and "\n" not in str(error)
            continue
        accepted += 1
        model, state = copy.model(), copy.state()
        assert not state.active and copy.checkpoint() and copy.weights_in_use()
        picture = np.zeros((1, *model.info.shape))
        assert model.probabilities(picture).sum() == pytest.approx(1, abs=1e-4)
        figures = [
            training_curves(copy.curve(), copy.config, state, ""),
            overlay({"": copy.curve()}),
        ]
        json.dumps([figures, [run_row(each) for each in summarise()[0]]], allow_nan=False)
        assert metrics_csv(copy)
        shutil.rmtree(copy.folder)
    assert 0 < accepted < count / 2
    assert list((home / "runs").iterdir()) == [run.folder]
