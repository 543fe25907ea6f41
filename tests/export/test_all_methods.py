"""A bundle with every method in it, and that it holds no patient's rows (safety rule 8)."""

import json

import numpy as np
import onnx
import pytest
import skl2onnx
from numpy.lib.stride_tricks import sliding_window_view
from scipy.spatial import KDTree
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from colpo.export import recipe
from colpo.export.methods import METHODS
from colpo.export.methods.samples import Fitted
from support.workbench import tiny, workbench


def arrays_in(message):
    """Every tensor and list of floats in an ONNX message, however deep."""
    if isinstance(message, onnx.TensorProto):
        array = onnx.numpy_helper.to_array(message)
        yield from (array, array.T)
        return
    for field, value in message.ListFields():
        if field.message_type:
            for part in [value] if hasattr(value, "ListFields") else value:
                yield from arrays_in(part)
        elif field.name == "floats":
            yield np.array(value)


def numbers_in(name, data):
    if name.endswith(".onnx"):
        arrays = arrays_in(onnx.load_from_string(data))
        return np.concatenate([array.ravel() for array in arrays]).astype(float)
    numbers = []
    json.loads(data, parse_float=numbers.append, parse_int=numbers.append)
    return np.array(numbers, float)


def forms_of(fitted):
    """Its rows as measured, and after each step that standardises or projects them."""
    yield fitted.rows
    if isinstance(fitted.estimator, Pipeline):
        for steps in range(1, len(fitted.estimator)):
            yield fitted.estimator[:steps].transform(fitted.rows)


def count_found(rows, numbers):
    """How many of the rows stand anywhere among the numbers, to about four figures."""
    if len(numbers) < rows.shape[1]:
        return 0
    rows, numbers = np.arcsinh(rows), np.arcsinh(np.nan_to_num(numbers))
    windows = sliding_window_view(numbers, rows.shape[1])
    begins, _ = KDTree(rows[:, :1]).query(windows[:, :1], distance_upper_bound=1e-4)
    gaps, which = KDTree(rows).query(windows[np.isfinite(begins)], p=np.inf)
    return len(set(which[gaps < 1e-4]))


@pytest.mark.filterwarnings("ignore::FutureWarning")  # of attributes that skl2onnx reads
def test_the_search_finds_the_rows_that_plain_models_keep():
    rows = np.random.default_rng(0).normal(50, 9, (40, 5)).astype("f4")
    labels = np.arange(40) % 2
    for model, kept in ((KNeighborsClassifier(), lambda m: 40), (SVC(), lambda m: len(m.support_))):
        fitted = Fitted(make_pipeline(StandardScaler(), model).fit(rows, labels), (), rows)
        graph = skl2onnx.to_onnx(fitted.estimator, rows[:1]).SerializeToString()
        numbers = numbers_in("model.onnx", graph)
        assert [count_found(form, numbers) for form in forms_of(fitted)] == [0, kept(model)]
    listed = json.dumps({"model": rows[:3].tolist()})
    assert count_found(rows, numbers_in("rows.json", listed)) == 3


def test_one_command_trains_every_method_and_keeps_no_row(phantoms, tmp_path, capsys, monkeypatch):
    fitted = {}
    for name, fit in list(METHODS.items()):
        monkeypatch.setitem(METHODS, name, lambda *a, n=name, f=fit: fitted.setdefault(n, f(*a)))
    options = tiny(
        tmp_path, outline={"epochs": 3, "least_batches": 0}, preprocessing={"crop_size": 128}
    )
    workbench("compare", phantoms, "--out", tmp_path, "--recipe", "methods", *options)
    lines = capsys.readouterr().out.splitlines()[1:]
    assert [line.split()[0] for line in lines] == [
        "all-methods",
        *recipe.read_recipe("narrow").methods,
    ]
    assert all(line.count(" to ") == 4 for line in lines)

    files = {
        path.name: numbers_in(path.name, path.read_bytes())
        for path in (tmp_path / "all-methods-0").iterdir()
        if not path.match("known-*.png")  # of a phantom
    }
    assert fitted.keys() == METHODS.keys() - {recipe.FILM_METHOD}
    assert {"known-rows.json", *(f"{name}.onnx" for name in fitted)} <= files.keys()
    found = {
        (name, file): count
        for name in fitted
        for rows in forms_of(fitted[name])
        for file, numbers in files.items()
        if (count := count_found(rows, numbers))
    }
    assert found == {}
