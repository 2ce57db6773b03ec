"""From a file to a model in use, in a real browser."""

import json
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
    steps.fit(page, name, method=None)

    card = server.api.models.get(name)
    evidence, risk = card.evidence, card.evidence["risk"]
    assert (card.columns, card.positive, card.method) == (["a", "b"], "no", "auto")
    expect(page.get_by_role("heading", level=2).first).to_contain_text("The model has skill")
    expect(panel(page, "Verdict").locator("h2, p")).to_have_text(
        [*dict.fromkeys(steps.texts(evidence["findings"] + evidence["extrapolation"]["findings"]))]
    )
    steps.unfold_diagnostics(page)
    assert plotted(panel(page, "Loss on the largest rows")) == [risk["brier"], risk["plain_brier"]]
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
    panel(page, "Loss on the largest rows").get_by_text("Show the numbers").click()
    expect(panel(page, "Loss on the largest rows").locator("tbody")).to_contain_text(
        f"{risk['brier'][0]:.4f}"
    )
    assert fits_a_phone(page)

    new_rows = steps.table(n=500, seed=1)
    steps.choose_file(page, new_rows)
    evaluation = server.api.evaluate(new_rows, model=name)
    assert plotted(panel(page, "Check it on new rows"))[0] == evaluation.brier
    steps.expect_findings(panel(page, "Check it on new rows"), evaluation.findings)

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


@pytest.mark.parametrize(
    ("task", "target", "section", "answer", "output"),
    [
        ("regression", "a", "Do the quantiles hold?", "0.99 quantile", "prediction"),
        ("multiclass", "kind", "How does each class fare?", "Its probability", "probability_b"),
        ("anomaly", "flood", "Which scores are flagged?", "p-value", "p_value"),
    ],
)
def test_another_task_from_a_file_to_scores(
    page, server, name, task, target, section, answer, output
):
    def content(seed):
        rows = steps.frame(seed=seed)
        rows.insert(0, "id", [f"claim-{i}" for i in range(len(rows))])
        rows.insert(1, "kind", rows[["a", "b", "c"]].idxmax(axis=1))
        return steps.as_csv(rows)

    page.goto(server.url)
    steps.drop_file(page, content(0))
    page.get_by_label("Task").select_option(task)
    page.get_by_label("Column of outcomes").select_option(label=target)
    expect(page.get_by_label("Class of interest")).to_have_count(0)
    steps.fit(page, name, method=None)
    card = server.api.models.get(name)
    assert (card.task, set(card.columns)) == (task, {"kind", "a", "b", "c", "flood"} - {target})
    headline, *rest = (each for each in card.evidence["findings"] if each["outcome"] != "untested")
    expect(panel(page, "Verdict").get_by_role("heading")).to_have_text(headline["text"])
    steps.expect_findings(panel(page, "Verdict"), rest)
    expect(panel(page, section).get_by_role("rowheader").first).to_be_visible()
    steps.unfold_diagnostics(page)
    assert sum(map(len, plotted(panel(page, "Directions of the extreme rows")))) >= card.k - 1
    if task == "regression":
        by_k = plotted(panel(page, "How many rows count as extreme?"))
        assert by_k[0] == card.evidence["k_curve"]["pinball"]
    assert fits_a_phone(page)

    labels, check = {"target": target}, panel(page, "Check it on new rows")
    if task == "anomaly":  # the labels that the fit left out have tested it
        check = panel(page, "How good is it on your labels?")
        steps.expect_findings(check, server.api.evaluate(content(0), model=name, **labels).findings)
        expect(panel(page, "Verdict")).not_to_contain_text("labels")
    steps.choose_file(page, new_rows := content(1))
    if task == "anomaly":
        page.get_by_label("Class of interest").fill(labels.setdefault("positive", "no"))
        page.keyboard.press("Tab")
    findings = server.api.evaluate(new_rows, model=name, **labels).findings
    steps.expect_findings(check, findings)

    page.get_by_role("link", name="Try this model").click()
    press(page, "A large row")
    assert answer in facts(panel(page, "Result"))
    assert "b" in steps.cells(panel(page, "Result"), "Reasons")
    steps.choose_file(page, new_rows)
    expect(panel(page, "Result").get_by_role("columnheader", name=answer)).to_be_visible()
    header, *rows = steps.download_scores(page)
    assert [row[0] for row in rows] == [f"claim-{i}" for i in range(300)]
    expected = server.api.predict(new_rows, model=name).to_frame()[output]
    assert [float(row[header.index(output)]) for row in rows] == pytest.approx(list(expected))


def test_promoting_and_rolling_back(page, server, name):
    server.fit(name, n=12)
    server.fit(name, promote=False)
    page.goto(f"{server.url}/#/models/{name}")
    for button, version in (("Promote version 2", 2), ("Roll back to version 1", 1)):
        press(page, button)
        expect(page.get_by_role("row", name=f"Version {version} live")).to_be_visible()
        assert server.predict(name, [[1, 2, 3]])["version"] == version

    server.api.fit(steps.frame(), target="a", task="regression", model=name, promote=False)
    steps.look_again(page)
    for answer, version in (("Cancel", 1), ("Promote", 3)):
        press(page, "Promote version 3")
        question = page.get_by_role("alertdialog")
        expect(question).to_contain_text("but version 3 predicts the value of “a”")
        expect(question).to_contain_text("Version 3 needs “flood”")
        press(question, answer)
        expect(page.get_by_role("row", name=f"Version {version} live")).to_be_visible()
        assert server.api.models.get(name).live == version
    page.goto(f"{server.url}/#/models/{name}/9")
    expect(page.get_by_role("alert")).to_contain_text("9")


def test_an_awkward_file_is_settled_beside_its_error(page, server, name):
    rows = [f"{i + 1},{i + 100:03};{-999 if i == 5 else i};{'abc'[i % 3]}" for i in range(60)]
    page.goto(server.url)
    steps.choose_file(
        page, "\n".join(["débit;stage;kind", *rows, "7,5;1", rows[0]]).encode("cp1252")
    )
    for option, control, value in (
        ("encoding", "Encoding", "cp1252"),
        ("bad_rows", "Uneven lines", "skip"),
    ):
        expect(panel(page, "1. Your table").get_by_role("alert")).to_contain_text(option)
        assert option in steps.highlighted(page)
        press(page, f"Set “{control}”")
        page.locator(":focus").select_option(value)
    page.get_by_role("button", name="Set “Decimal mark”").first.click()
    page.locator(":focus").select_option(",")
    page.get_by_label("Also means missing").fill("-999")
    page.keyboard.press("Tab")
    expect(page.get_by_role("row", name="stage").locator("td").nth(4)).to_have_text("1")

    press(page, "Fit the model")
    press(page, "Set “Column of outcomes”")
    page.locator(":focus").select_option(label="kind")
    expect(panel(page, "2. What to predict").get_by_role("alert")).to_contain_text("3 classes")
    page.get_by_label("Class of interest").select_option(label="b")
    steps.fit(page, name)
    card = server.api.models.get(name)
    assert (card.columns, card.positive, card.skipped_lines) == (["débit", "stage"], "b", [62])


def test_names_stay_text_everywhere(page, server, name, tmp_path):
    content, file_name = steps.table(HOSTILE, "constructor", (FORMULA, MARKUP)), "-it's <i>$(x).csv"
    (tmp_path / file_name).write_bytes(content)
    page.goto(server.url)
    steps.choose_file(page, content, file_name)
    expect(page.get_by_role("rowheader")).to_have_text([*HOSTILE, "constructor"])
    page.get_by_label("Extreme side of __proto__").select_option("both")
    page.get_by_label("Class of interest").select_option(label=FORMULA)
    steps.fit(page, name)
    assert server.api.models.get(name).options["tails"] == {"__proto__": "both"}
    steps.unfold_diagnostics(page)
    titles = panel(page, "Each column’s tail").locator("h3")
    expect(titles).to_have_text([HOSTILE[0], "__proto__ (low side)", *HOSTILE[1:]])
    directions = panel(page, "Directions of the extreme rows")
    assert set(directions.locator(".legend li").all_text_contents()) == {
        f"Class {FORMULA}",
        f"Class {MARKUP}",
    }
    directions.locator("canvas").hover()
    tip = "canvas => Chart.getChart(canvas).tooltip.body?.[0]?.lines.join()"
    assert ". __proto__" in eventually(lambda: directions.locator("canvas").evaluate(tip))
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
        "Cutoff": "50.0%",
        "Region": "extreme",
        "Rarest column": HOSTILE[1],
    }
    assert json.loads(run_curl(steps.copy(page, "curl"), tmp_path))["radius"] == expected["radius"]
    assert run_python(steps.copy(page, "Python")).radius == expected["radius"]
    assert fits_a_phone(page)

    steps.choose_file(page, content, file_name)
    page.get_by_role("checkbox", name="__proto__").check()
    page.get_by_role("checkbox", name="constructor").uncheck()
    expect(page.get_by_role("columnheader", name="__proto__")).to_be_visible()
    header, *rows = steps.download_scores(page)
    assert header[:2] == ["__proto__", "prediction"]
    assert {row[1] for row in rows} == {f"'{FORMULA}", MARKUP}
    assert len(run_curl(steps.copy(page, "curl"), tmp_path).splitlines()) == 1 + len(rows)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path)
        assert len(run_python(steps.copy(page, "Python")).keep["__proto__"]) == len(rows)
    assert page.locator("main img, main b, main i").count() == 0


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
        page.goto(f"{guarded.url}/#/models/held")
        press(page, "Promote version 1")
        answer("may only read", "mistyped")
        expect(page.get_by_role("dialog")).to_contain_text("not valid")
        press(page, "Cancel")
        page.reload()  # with the key that worked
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
