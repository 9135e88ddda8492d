import csv

from playwright.sync_api import expect

from tests.browser.test_data_page import upload
from tests.data.importers.samples import birds


def test_a_table_from_upload_to_answers(app):
    frame = birds().rename(columns={"label": "bird"}).assign(id=range(90))
    app.goto("/data")
    app.get_by_role("radio", name="Import").click()
    upload(app, "birds.csv", frame.to_csv(index=False).encode())
    app.get_by_role("radiogroup").get_by_text("bird", exact=True).click()
    expect(app.get_by_text("looks like an identifier")).to_be_visible()
    app.get_by_role("button", name="Save and Train").dblclick()
    expect(app.get_by_text("Finished")).to_be_visible()

    app.get_by_role("link", name="Evaluate").click()
    app.get_by_role("tab", name="Features").click()
    expect(app.get_by_text("One column at a time is shuffled")).to_be_visible()

    app.get_by_role("link", name="Predict").click()
    app.get_by_label("wing").fill("8")
    app.get_by_label("wing").press("Enter")
    expect(app.locator(".figures strong").first).to_have_text("auk")
    app.get_by_role("radio", name="A file").click()
    upload(app, "new.csv", b"coast,mass,wing\nnorth,900,8\neast,900,16\n")
    with app.expect_download() as download:
        app.get_by_role("button", name="Download the answers").click()
    answers = csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines())
    assert [(a["label"], bool(a["note"])) for a in answers] == [("auk", True), ("tern", False)]
