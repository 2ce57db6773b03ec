"""What a person does on the page, and sees there."""

import csv
import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.serving import COLUMNS, sample


def as_csv(frame):
    return frame.to_csv(index=False).encode()


def frame(n=300, seed=0):
    X, y = sample(n, seed)
    return pd.DataFrame(X, columns=COLUMNS).assign(flood=np.where(y, "yes", "no"))


def table(columns=COLUMNS, target="flood", labels=("no", "yes"), n=300, seed=0):
    text = io.StringIO()
    X, y = sample(n, seed)
    rows = [[*row, labels[label]] for row, label in zip(X.tolist(), y, strict=True)]
    csv.writer(text).writerows([[*columns, target], *rows])
    return text.getvalue().encode()


def choose_file(page, content, name="table.csv"):
    file = {"name": name, "mimeType": "text/csv", "buffer": content}
    page.locator(".drop input").set_input_files(file)


def drop_file(page, content, name="table.csv"):
    transfer = page.evaluate_handle(
        """([text, name]) => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([text], name));
            return transfer;
        }""",
        [content.decode(), name],
    )
    page.locator(".drop").dispatch_event("drop", {"dataTransfer": transfer})


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def panel(page, title):
    return page.get_by_role("region", name=title, exact=True)


def highlighted(page):
    """The names of the options whose controls are highlighted."""
    return page.locator(".suggested code").all_text_contents()


def texts(findings):
    assert findings
    return [finding["text"] for finding in findings]


def expect_findings(region, findings):
    """The region has a paragraph for each finding, in order."""
    expect(region.locator("p")).to_contain_text(texts(findings))


def settled(page):
    expect(page.locator("[aria-busy=true]")).to_have_count(0)


def set_options(page, title, **values):
    """Unfold a group of options, set some by their labels, and fold it again."""
    page.locator("summary", has_text=title).click()
    for label, value in values.items():
        control = page.get_by_label(label.replace("_", " "), exact=True)
        is_list = control.evaluate("node => node.tagName === 'SELECT'")
        (control.select_option if is_list else control.fill)(value)
    page.locator("summary", has_text=title).click()


def fit(page, name, method="angular"):
    """Fit the chosen file, and wait for the model's view."""
    page.get_by_label("Model name").fill(name)
    if method:
        set_options(page, "More options", Method=method)
    press(page, "Fit the model")
    expect(panel(page, "Verdict")).to_be_visible()


def type_in(page, **values):
    for label, value in values.items():
        page.get_by_label(label.replace("_", " "), exact=True).fill(value)


def chosen(page, label):
    """The text of the option that a list shows."""
    return page.get_by_label(label, exact=True).locator("option:checked")


def unfold_diagnostics(page):
    page.get_by_text("The method’s diagnostics").click()


def look_again(page):
    """Come back to the tab, which refreshes its polled parts without the usual wait."""
    page.evaluate("dispatchEvent(new Event('focus'))")


def figures_in(text):
    """The numbers in a cell, such as "1,234 (9.5% to 12%)", with percentages as shares."""
    found = re.findall(r"(-?\d[\d,]*\.?\d*)(%?)", text)
    return [float(digits.replace(",", "")) / (100 if sign else 1) for digits, sign in found]


def shown_as(expected):
    """A figure of three digits, or a share to a tenth of a percent or to two digits."""
    return pytest.approx(expected, rel=0.006, abs=0.0006)


def fit_of(page, name):
    """The latest of a model's entries in the list of fits."""
    return page.get_by_role("listitem", name=f"Fit of {name}", exact=True).first


def cells(region, label=None):
    """A table's rows, by their first cell."""
    found = region.get_by_role("group", name=label, exact=True) if label else region
    expect(found.locator("tbody")).to_be_visible()
    rows = found.locator("tbody tr").evaluate_all(
        "rows => rows.map((row) => [...row.cells].map((cell) => cell.textContent))"
    )
    return {name: rest for name, *rest in rows}


def numbers(region):
    """The table under the region's first chart."""
    region.get_by_text("Show the numbers").first.click()
    return cells(region.locator("figure").first)


def facts(region):
    expect(region.locator("dl").first).to_be_visible()
    names, values = (region.locator(tag).all_text_contents() for tag in ("dt", "dd"))
    return dict(zip(names, values, strict=True))


def plotted(region, axis="y"):
    """The values of each series in the region's first chart."""
    series = "canvas => Chart.getChart(canvas).data.datasets.map(({data}) => data)"
    return [[at[axis] for at in one] for one in region.locator("canvas").first.evaluate(series)]


def download_scores(page):
    with page.expect_download() as download:
        press(page, "Download the scores")
    return list(csv.reader(io.StringIO(Path(download.value.path()).read_text("utf-8-sig"))))


def copy(page, language):
    press(page, f"Copy {language}")
    return page.evaluate("navigator.clipboard.readText()")


def fits_a_phone(page):
    size = page.viewport_size
    page.set_viewport_size({"width": 360, "height": 700})
    overflow = page.evaluate(
        """() => Math.max(
            ...[document.documentElement, ...document.querySelectorAll(".listed")].map(
                (node) => node.scrollWidth - node.clientWidth
            )
        )"""
    )
    page.set_viewport_size(size)
    return overflow <= 0
