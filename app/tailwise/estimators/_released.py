"""Opening the estimators and loaded models that release 0.1.0 pickled.

Those kept the parts of a model as attributes of their own. ``_old_paths.py`` finds their classes.
"""

from dataclasses import replace
from inspect import signature
from typing import Any

from tailwise.contract.messages import with_stored_texts
from tailwise.inputs.payload import as_plain
from tailwise.model import Model, make_card
from tailwise.runtime import Predictor
from tailwise.tables import Schema
from tailwise.tasks import Anomaly, Binary, Multiclass, Regression, Task

State = dict[str, Any]
_KEPT = ("n_features_in_", "feature_names_in_", "_column_labels")


def upgraded_estimator(kind: Any, state: State) -> State:
    """An estimator's state, with any parameters that it lacks and any fit as a ``Model``."""
    parameters = {name: p.default for name, p in signature(kind).parameters.items()}
    state = parameters | state
    if "extreme_" not in state:
        return state
    kept = {name: state[name] for name in (*parameters, *_KEPT) if name in state}
    labels = {"_label_type": state["classes_"].dtype} if "classes_" in state else {}
    return kept | labels | {"_model": _model(kind, state)}


def upgraded_loaded(state: State) -> State:
    """A loaded model's state, with any cutoff or false alarm rate that was set in its ``Model``."""
    if "card" not in state:
        return state
    model = replace(state["_model"], card=with_stored_texts(state["card"]))
    if (option := model.task.decision_option) is None:
        return {"_model": model}
    if state[option] != model.card[option]:
        model = model.with_decision(as_plain(state[option]))
    return {"_model": model, option: state[option]}


def first_model(predictor: Predictor, schema: Schema, card: Any, name: str, version: int) -> Model:
    """From a pickle of the first form, whose schema has the fields of its task as well."""
    stored = {key: value for key, value in vars(schema).items() if key != "columns"}  # a cache
    return Model.assemble(predictor, stored, card, name, version)


def _model(kind: Any, state: State) -> Model:
    extreme, share = state["extreme_"], state["extreme_share_"]
    bulk, ramps = state.get("bulk_") or extreme, state.get("ramps_")
    predictor = Predictor(state["geometry_"], state["threshold_"], extreme, bulk, share, {}, ramps)

    names = state.get("feature_names_in_", state.get("columns_"))
    options = state.get("options_") or _first_options(kind, state, names)
    codes = {str(label): levels for label, levels in state.get("_codes", {}).items()}
    tails = {str(name): side for name, side in options["tails"].items()}
    schema, task = Schema.numeric(tails, names is not None, codes), _task(state)

    chosen = state.get("_chosen_cutoff")
    own = as_plain(state.get(task.decision_option or ""))
    options = options | ({"positive": task.positive} if isinstance(task, Binary) else {})
    card = make_card(
        predictor,
        schema,
        task,
        own if chosen is None else chosen,
        n_rows=int(state["n_rows_"]),
        n_unlabelled=0,
        skipped_lines=[],
        method=state.get("method", options.get("method", "angular")),
        k=int(state["k_"]),
        options={name: value for name, value in options.items() if value is not None},
        **with_stored_texts({"warnings": state["warnings_"], "evidence": state["evidence_"]}),
    )
    model = Model(predictor, schema, task, card)
    is_stated = own is not None and (chosen is None or own != 0.5)
    return model.with_decision(own) if is_stated else model


def _task(state: State) -> Task:
    if "_calibration" in state:
        return Anomaly(calibration=state["_calibration"])
    if "_scale" in state:
        return Regression(scale=state["_scale"], unconditional=state["_unconditional"].tolist())
    classes = [*map(as_plain, state["classes_"])]
    if (index := state["_positive_index"]) is None:
        return Multiclass.unfitted(classes=classes, base_rates=state["_base_rates"])
    return Binary.unfitted(classes=classes, positive=classes[index])


def _first_options(kind: Any, state: State, names: Any) -> dict[str, Any]:
    """The options of an estimator that recorded none, from its parameters."""
    from tailwise.fitting import check_tails, side_names  # which a loaded model does not need

    names = [f"x{j}" for j in range(state["n_features_in_"])] if names is None else [*names]
    sides = dict(zip(names, side_names(check_tails(state["tails"], names)), strict=True))
    own = ("method", "k", "norm", "extreme", "bulk", "ordered", "seed")
    return {name: kind._objective.describe(state.get(name)) for name in own} | {"tails": sides}
