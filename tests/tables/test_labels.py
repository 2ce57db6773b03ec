"""Labels: their types, their spellings and their absence."""

import pytest

from tailwise.tasks import Binary
from tests.tables.helpers import as_csv, fit, in_every_format, read, read_labels, refused


def labelled(labels, save=as_csv):
    return save([["a", "y"], *([i + 0.5, label] for i, label in enumerate(labels))])


@in_every_format
@pytest.mark.parametrize("pair", [[0, 1], [-1, 1], [2, 10], [False, True], [0.5, 1.5], ["a", "b"]])
def test_labels_keep_their_type(save, pair):
    training = fit(labelled([pair[1], None, pair[0]], save))
    assert repr(training.task.classes) == repr(pair)
    assert (training.task.negative, training.task.positive) == tuple(pair)
    assert (training.y.tolist(), training.n_unlabelled) == ([True, False], 1)


@pytest.mark.parametrize("pair", [["0", "1"], [0.0, 1.0], ["false", "true"]])
def test_a_list_of_labels_keeps_its_type(pair):
    assert repr(fit([[1.5], [2.5]], labels=pair).task.classes) == repr(pair)


def test_spellings_are_one_class():
    training = fit(labelled(["Yes", " yes", "Yes", "no"]), positive="YES")
    assert training.task.classes == ["Yes", "no"]
    assert training.y.tolist() == [True, True, True, False]
    assert fit(labelled(["1", "1.0", "TRUE", "0"]), positive="0").y.tolist() == [0, 0, 0, 1]


@pytest.mark.parametrize(
    ("labels", "options", "y"),
    [
        (["EU", "NA"], {}, [0, 1]),
        (["fraud", "None"], {"positive": "fraud"}, [1, 0]),
        (["yes", "no", "NA", "None"], {}, [1, 0]),
        (["major", "minor", "none"], {"positive": "major"}, [1, 0, 0]),
        (["EU", "AS", "NA"], {"positive": "NA"}, [0, 0, 1]),
        (["EU", "AS", "NA"], {"positive": "EU"}, [1, 0]),
        (["EU", "AS", "NA"], {"positive": "EU", "na": {"y": []}}, [1, 0, 0]),
        ([0, 1, -1], {"na": {"y": -1}}, [0, 1]),
    ],
)
def test_na_may_be_a_class(labels, options, y):
    table = labelled(labels)
    training = fit(table, **options)
    assert training.y.tolist() == y
    assert bool(training.warnings) == (len(y) < len(labels))
    again, has_label, _ = read_labels(training, read(table))
    assert again[has_label].tolist() == y


def test_one_against_the_rest():
    training = fit(labelled("abc"), positive="b")
    assert (training.task.positive, training.task.negative) == ("b", "not b")
    table = read([[1], [2], [3]])
    y, has_label, warnings = read_labels(training, table, ["B", "new", None])
    assert (y.tolist(), has_label.tolist()) == ([True, False, False], [True, True, False])
    assert warnings == ["Labels not seen in training count as not b: 'new'."]
    with refused("unknown_label"):
        read_labels(training, table, [0, 1, 1])


def test_refusals():
    with refused("one_class"):
        fit(labelled([1, 1, "NA"]))
    with refused("too_many_classes", "'yse', is in row 4.*`positive`"):
        fit(labelled(["yes", "no", "yes", "yse", "no"]))
    with refused("unknown_label"):
        fit(labelled("ab"), positive="c")
    with refused("label_count"):
        fit([[1], [2]], labels=[1])
    with refused("missing_labels", "`target`"):
        fit(labelled("ab"), target=None)
    with refused("unknown_label", "row 2 .*'c'"):
        read_labels(fit(labelled("ab")), read(labelled("ac")))


@pytest.mark.parametrize("change", [{"positive": "maybe"}, {"classes": ["yes", "yes"]}])
def test_stored_classes_must_make_sense(change):
    stored = fit(labelled(["no", "yes"])).task.model_dump()
    with pytest.raises(ValueError, match="two classes"):
        Binary.model_validate(stored | change)


def test_positive_as_a_list():
    text = "a,y\n1.5,u\n2,v\n3,w\n9,u\n"
    training = fit(text, positive=["V", "u"])
    assert (training.task.classes, training.y.tolist()) == (["u or v", "w"], [1, 1, 0, 1])
    assert fit(text, positive=["u"]).task == fit(text, positive="u").task
    assert fit(text.replace("u", '"[0,10]"'), positive=[0, 10]).task.positive == "[0,10]"
    with refused("unknown_label", "'x'"):
        fit(text, positive=["u", "x"])
    with refused("one_class", "every class"):
        fit(text, positive=["u", "v", "w"])


@in_every_format
@pytest.mark.parametrize("mark", ["x", 1, True])
def test_a_blank_may_be_the_other_class(mark, save):
    source = save([["a", "y"], *([1.5**i, mark if i % 3 == 0 else None] for i in range(6))])
    with refused("one_class", f"(?i)4 blank labels are the other class, set positive={mark}"):
        fit(source)
    training = fit(source, positive=str(mark))
    assert (training.task.positive, training.task.negative) == (mark, f"not {mark}")
    assert (training.y.tolist(), training.n_unlabelled) == ([True, False, False] * 2, 0)
    y, labelled, _ = read_labels(training, read("a,y\n1,\n,\n2,N/A\n3, \n"))
    assert (y.any(), labelled.tolist()) == (False, [True, False, False, True])


def test_a_blank_beside_two_classes_is_no_label():
    assert fit("a,y\n1.5,x\n2.5,\n3.5,z\n", positive="x").n_unlabelled == 1
