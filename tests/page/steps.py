"""What a person does on the page, and sees there."""

import csv
import io
from pathlib import Path

from playwright.sync_api import expect

from tests.serving import COLUMNS, sample


def table(columns=COLUMNS, target="flood", labels=("no", "yes"), n=300, seed=0):
    text = io.StringIO()
    X, y = sample(n, seed)
    rows = [[*row, labels[label]] for row, label in zip(X.tolist(), y, strict=True)]
    csv.writer(text).writerows([[*columns, target], *rows])
    return text.getvalue().encode()


def choose_file(page, content, name="table.csv"):
    file = {"name": name, "mimeType": "text/csv", "buffer": content}
    page.locator("input[type=file]").set_input_files(file)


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


def fit(page, name, method="angular"):
    """Fit the chosen file, and wait for the model's view."""
    page.get_by_label("Model name").fill(name)
    page.get_by_text("More options").click()
    page.get_by_label("Method").select_option(method)
    press(page, "Fit the model")
    expect(panel(page, "Verdict")).to_be_visible()


def facts(region):
    expect(region.locator("dl")).to_be_visible()
    names, values = (region.locator(tag).all_text_contents() for tag in ("dt", "dd"))
    return dict(zip(names, values, strict=True))


def plotted(region):
    """The y values of each series in the region's first chart."""
    return region.locator("canvas").first.evaluate(
        "canvas => Chart.getChart(canvas).data.datasets.map(({data}) => data.map(({y}) => y))"
    )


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
    overflow = page.evaluate("document.documentElement.scrollWidth - innerWidth")
    page.set_viewport_size(size)
    return overflow <= 0
