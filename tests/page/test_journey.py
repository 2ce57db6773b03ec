"""From a file to a model in use, in a real browser."""

import json
import math
import re
import subprocess

import pytest
from playwright.sync_api import expect

from tests.page import steps
from tests.page.steps import facts, fits_a_phone, panel, plotted, press
from tests.serving import Server, clean_environment, eventually

HOSTILE = ["__proto__", '<img src=x onerror="throw 1">', "it's $(echo no) `echo no` \\ " + "é" * 80]
FORMULA, MARKUP = "=1+1", "<b>'yes'</b>"


def run_curl(command, folder, **settings):
    run = subprocess.run(
        ["sh", "-c", command], cwd=folder, env=clean_environment(**settings), capture_output=True
    )
    assert run.returncode == 0, run.stderr
    return run.stdout.decode("utf-8-sig")


def run_python(code):
    exec(code, names := {})
    return names["result"]


def test_from_a_file_to_scores(page, server, name):
    page.goto(server.url)
    steps.drop_file(page, steps.table(n=600))
    expect(page.get_by_text("Read 600 rows and 4 columns.")).to_be_visible()
    page.get_by_label("Class of interest").select_option(label="no")
    page.get_by_label("Use of c").select_option("ignore")
    expect(page.get_by_role("row", name="c ignored")).to_be_visible()
    assert fits_a_phone(page)
    steps.fit(page, name, method="Blend (recommended)")

    card = server.api.models.get(name)
    evidence, risk = card.evidence, card.evidence["risk"]
    assert (card.columns, card.positive, card.method) == (["a", "b"], "no", "auto")
    expect(page.get_by_role("heading", level=2).first).to_contain_text("The model has skill")
    expect(page.get_by_label("Verdict").locator("h2, h2 + p")).to_have_text(
        re.split(r"(?<=\.) ", evidence["verdict"], maxsplit=1)
    )
    assert plotted(panel(page, "Loss in the tail")) == [risk["brier"], risk["plain_brier"]]
    by_k = plotted(panel(page, "How many rows count as extreme?"))
    assert by_k[0] == evidence["k_curve"]["brier"]
    tail = [10**y for y in plotted(panel(page, "Each column’s tail"))[0]]
    assert tail == pytest.approx(evidence["tails"][0]["points"]["survival"])
    by_class = plotted(panel(page, "Directions of the extreme rows"))
    positives = sum(evidence["directions"]["positive"])
    assert sorted(map(len, by_class)) == sorted(
        [positives, len(evidence["directions"]["angle"]) - positives]
    )
    assert page.locator("canvas:not([role=img][aria-label])").count() == 0
    panel(page, "Loss in the tail").get_by_text("Show the numbers").click()
    expect(panel(page, "Loss in the tail").locator("tbody")).to_contain_text(
        f"{risk['brier'][0]:.4f}"
    )
    assert fits_a_phone(page)

    new_rows = steps.table(n=500, seed=1)
    steps.choose_file(page, new_rows)
    evaluation = server.api.evaluate(new_rows, model=name)
    assert plotted(panel(page, "Check it on new rows"))[0] == evaluation.brier
    expect(panel(page, "Check it on new rows")).to_contain_text(evaluation.verdict)

    page.get_by_role("link", name="Try this model").click()
    expect(panel(page, "Type a row")).to_be_visible()
    steps.choose_file(page, new_rows)
    expected = server.api.predict(new_rows, model=name)
    n_extreme = expected.region.count("extreme")
    assert facts(panel(page, "Result"))["Extreme"] == f"{n_extreme} ({n_extreme / 500:.1%})"
    assert fits_a_phone(page)
    header, *rows = steps.download_scores(page)
    scores = [float(row[header.index("probability")]) for row in rows]
    assert scores == pytest.approx(expected.probability)

    page.get_by_role("link", name="Models").click()
    bars = panel(page, "The tail today").locator(".bar")
    expect(bars).to_have_text(
        [f"Extreme now{n_extreme / 500:.1%}", f"Expected{card.expected_extreme_share:.1%}"]
    )


def test_a_regressor_is_shown_and_tried(page, server, name):
    card = server.api.fit(steps.table(), target="a", task="regression", model=name)
    page.goto(f"{server.url}/#/models/{name}")
    expect(panel(page, "Do the quantiles hold?").get_by_role("row")).to_have_count(7)
    by_k = plotted(panel(page, "How many rows count as extreme?"))
    assert by_k[0] == card.evidence["k_curve"]["pinball"]
    steps.choose_file(page, new_rows := steps.table(seed=1))
    verdict = server.api.evaluate(new_rows, model=name).verdict
    expect(panel(page, "Check it on new rows")).to_contain_text(verdict)

    page.get_by_role("link", name="Try this model").click()
    page.get_by_label("b", exact=True).fill("2")
    press(page, "Predict")
    assert {"Median", "0.9 quantile", "0.99 quantile"} < facts(panel(page, "Result")).keys()
    steps.choose_file(page, new_rows)
    expect(panel(page, "Result").get_by_role("columnheader", name="Median")).to_be_visible()


@pytest.mark.parametrize(
    ("options", "answer"),
    [
        ({"task": "multiclass", "target": "flood"}, "Its probability"),
        ({"task": "anomaly", "ignore": ["flood"]}, "p-value"),
    ],
    ids=["multiclass", "anomaly"],
)
def test_a_model_of_another_task_is_shown_and_tried(page, server, name, options, answer):
    card = server.api.fit(steps.table(), model=name, **options)
    page.goto(f"{server.url}/#/models/{name}")
    expect(page.get_by_text(card.evidence["verdict"])).to_be_visible()
    steps.choose_file(page, new_rows := steps.table(seed=1))
    if "target" not in options:
        page.get_by_label("Column of outcomes").fill("flood")
        page.keyboard.press("Tab")
    verdict = server.api.evaluate(new_rows, model=name, target="flood").verdict
    expect(panel(page, "Check it on new rows")).to_contain_text(verdict)

    page.get_by_role("link", name="Try this model").click()
    page.get_by_label("b", exact=True).fill("2")
    press(page, "Predict")
    assert {"Prediction", answer} < facts(panel(page, "Result")).keys()
    steps.choose_file(page, new_rows)
    expect(panel(page, "Result").get_by_role("columnheader", name=answer)).to_be_visible()


def test_promoting_and_rolling_back(page, server, name):
    server.fit(name, n=12)
    server.fit(name, promote=False)
    page.goto(f"{server.url}/#/models/{name}")
    for button, version in (("Promote version 2", 2), ("Roll back to version 1", 1)):
        press(page, button)
        expect(page.get_by_role("row", name=f"Version {version} live")).to_be_visible()
        assert server.predict(name, [[1, 2, 3]])["version"] == version
    page.goto(f"{server.url}/#/models/{name}/9")
    expect(page.get_by_role("alert")).to_contain_text("9")


def test_an_awkward_file_is_settled_beside_its_error(page, server, name):
    rows = [f"{i + 1},{i + 100:03};{-999 if i == 5 else i};{'abc'[i % 3]}" for i in range(60)]
    page.goto(server.url)
    steps.choose_file(
        page, "\n".join(["débit;stage;kind", *rows, "7,5;1", rows[0]]).encode("cp1252")
    )
    for option, value in (("encoding", "cp1252"), ("bad_rows", "skip")):
        expect(panel(page, "1. Your table").get_by_role("alert")).to_contain_text(option)
        press(page, f"Set {option}")
        page.locator(":focus").select_option(value)
    press(page, "Set decimal")
    page.locator(":focus").select_option(",")
    page.get_by_label("Also means missing").fill("-999")
    page.keyboard.press("Tab")
    expect(page.get_by_role("row", name="stage").locator("td").nth(3)).to_have_text("1")

    press(page, "Fit the model")
    press(page, "Set target")
    page.locator(":focus").select_option(label="kind")
    expect(panel(page, "2. What to predict").get_by_role("alert")).to_contain_text("3 classes")
    page.get_by_label("Class of interest").select_option(label="b")
    steps.fit(page, name)
    card = server.api.models.get(name)
    assert (card.columns, card.positive, card.skipped_lines) == (["débit", "stage"], "b", [62])


def test_a_fit_can_fail_or_be_cancelled(page, server, name):
    page.goto(server.url)
    steps.choose_file(page, steps.table(n=20_000), f"{name}.csv")
    page.get_by_text("More options").click()
    page.get_by_label("Extreme rows").fill("90000")
    press(page, "Fit the model")
    expect(page.get_by_role("alert")).to_contain_text("k=90000")
    page.get_by_label("Extreme rows").fill("")
    press(page, "Fit the model")
    expect(page.get_by_role("progressbar")).to_be_visible()
    press(page, "Cancel the fit")
    expect(page.get_by_text("The fit was cancelled.")).to_be_visible()
    jobs = server.http.get("/jobs").json()["jobs"]
    assert sorted(job["status"] for job in jobs if job["model"] == name) == ["cancelled", "failed"]


def test_names_stay_text_everywhere(page, server, name, tmp_path):
    content, file_name = steps.table(HOSTILE, "constructor", (FORMULA, MARKUP)), "-it's <i>$(x).csv"
    (tmp_path / file_name).write_bytes(content)
    page.goto(server.url)
    steps.choose_file(page, content, file_name)
    expect(page.get_by_role("rowheader")).to_have_text([*HOSTILE, "constructor"])
    page.get_by_label("Use of __proto__").select_option("both")
    steps.fit(page, name)
    assert server.api.models.get(name).options["tails"] == {"__proto__": "both"}
    titles = panel(page, "Each column’s tail").locator("h3")
    expect(titles).to_have_text([HOSTILE[0], "__proto__ (low side)", *HOSTILE[1:]])
    directions = panel(page, "Directions of the extreme rows")
    assert set(directions.locator("li").all_text_contents()) == {
        f"Class {FORMULA}",
        f"Class {MARKUP}",
    }
    directions.locator("canvas").hover()
    tip = "canvas => Chart.getChart(canvas).tooltip.body?.[0]?.lines.join()"
    assert "% __proto__" in eventually(lambda: directions.locator("canvas").evaluate(tip))
    assert page.locator("main img, main b, main i").count() == 0
    assert fits_a_phone(page)

    page.get_by_role("link", name="Try this model").click()
    expect(panel(page, "Type a row").locator("label")).to_have_text(HOSTILE)
    page.get_by_label("__proto__").fill("<i>many</i>")
    press(page, "Predict")
    expect(page.get_by_role("alert")).to_contain_text("<i>many</i>")
    page.get_by_label("__proto__").fill("1.5")
    page.get_by_label(HOSTILE[1]).fill("9e3")
    press(page, "Predict")
    expected = server.predict(name, [[1.5, 9000, None]])
    assert facts(panel(page, "Result")) == {
        "Prediction": expected["prediction"][0],
        f"Probability of {FORMULA}": f"{expected['probability'][0]:.1%}",
        "Region": "extreme",
        "Rarest column": HOSTILE[1],
    }
    assert json.loads(run_curl(steps.copy(page, "curl"), tmp_path))["radius"] == expected["radius"]
    assert run_python(steps.copy(page, "Python")).radius == expected["radius"]
    assert fits_a_phone(page)

    steps.choose_file(page, content, file_name)
    page.get_by_text("How the file is read").click()
    page.get_by_label("Columns to carry through").fill("__proto__")
    page.keyboard.press("Tab")
    expect(page.get_by_role("columnheader", name="__proto__")).to_be_visible()
    header, *rows = steps.download_scores(page)
    assert header[:2] == ["__proto__", "prediction"]
    assert {row[1] for row in rows} == {f"'{FORMULA}", MARKUP}
    assert len(run_curl(steps.copy(page, "curl"), tmp_path).splitlines()) == 1 + len(rows)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path)
        assert len(run_python(steps.copy(page, "Python")).keep["__proto__"]) == len(rows)
    assert page.locator("main img, main b, main i").count() == 0


def test_losses(page, server):
    page.goto(f"{server.url}/#/losses")
    page.get_by_label("Factor a").fill("0.25")
    page.get_by_label("Degrees of freedom").fill("3")
    page.get_by_role("checkbox", name="Probit").uncheck()
    expect(page.get_by_role("rowheader")).to_have_text(["Logistic", "Cauchy", "Student-t, ν = 3"])
    _, cauchy, student = plotted(panel(page, "The loss ratio"))
    assert [cauchy[-1], student[-1]] == pytest.approx([math.log10(4), math.log10(4**3)], rel=1e-3)

    path = panel(page, "The margin path")
    expect(path.locator("li")).to_have_text(["Logistic", "Cauchy", "Student-t, ν = 3"])
    logistic, cauchy, student = (angles[-1] for angles in plotted(path))
    assert logistic < 0.5 < student < cauchy
    boundaries = panel(page, "The boundaries on sample data")
    before = plotted(boundaries)
    boundaries.get_by_role("slider").press("Home")
    assert plotted(boundaries)[1] != before[1]
    assert fits_a_phone(page)


def test_a_row_is_scored_by_keyboard_alone(page, server):
    def tab_to(target):
        expect(target).to_be_visible()
        for _ in range(15):
            page.keyboard.press("Tab")
            if target.evaluate("node => node === document.activeElement"):
                expect(target).to_have_css("outline-style", "solid")
                return
        pytest.fail(f"Tab never reached {target}")

    page.goto(f"{server.url}/#/models/sample")
    tab_to(page.get_by_role("link", name="Try this model"))
    page.keyboard.press("Enter")
    tab_to(page.get_by_label("a", exact=True))
    for key in ["2", "Tab", "3", "Tab", "4", "Enter"]:
        page.keyboard.press(key)
    probability = server.predict("sample", [[2, 3, 4]])["probability"][0]
    assert facts(panel(page, "Result"))["Probability of 1"] == f"{probability:.1%}"


def test_the_page_asks_for_a_key(page, server, tmp_path):
    def answer(reason, key):
        expect(page.get_by_role("dialog")).to_contain_text(reason)
        page.get_by_label("API key").fill(key)
        page.keyboard.press("Enter")

    with Server(tmp_path, api_keys="full-secret", read_keys="read-secret") as guarded:
        page.goto(f"{guarded.url}/#/models")
        press(page, "Cancel")
        expect(page.get_by_role("alert")).to_have_text("This server needs a key.")
        press(page, "Try again")
        answer("needs a key", "wrong")
        answer("not valid", "read-secret")
        expect(page.get_by_role("heading", name="No models yet")).to_be_visible()

        content = server.http.get("/models/sample/versions/1/file").content
        guarded.http.headers["authorization"] = "Bearer full-secret"
        guarded.http.post("/models/held/versions?promote=false", content=content)
        page.reload()
        press(page, "Promote version 1")
        answer("may only read", "full-secret")
        expect(page.get_by_role("row", name="Version 1 live")).to_be_visible()

        page.get_by_role("link", name="Try this model").click()
        press(page, "A large row")
        command = steps.copy(page, "curl")
        assert "secret" not in page.content() + page.url
        assert json.loads(run_curl(command, tmp_path, api_key="read-secret"))["model"] == "held"
        press(page, "Forget key")
        expect(page.get_by_role("dialog")).to_contain_text("needs a key")
