"""The console in headless Chromium, against `martlet dev`. SCREENSHOTS names a folder to keep pictures in."""

import json
import os
import re
import shutil
import sys
import tempfile
import unittest
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

sys.path.insert(0, str(Path(__file__).parents[2] / "scripts"))
from rig import MARTLET, Connection, Server, free_port, token

MARKUP = '<img src=x onerror="document.title=`owned`">&amp;'
APP = "/v1/apps/demo/"


def is_fault(line):
    """A refused API call is logged too, and some are expected."""
    return line.type in ("error", "warning") and "Failed to load" not in line.text


class ConsoleTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        playwright = cls.enterClassContext(sync_playwright())
        cls.browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--no-proxy-server"])
        expect.set_options(timeout=20_000)

    def setUp(self):
        folder, port = Path(self.enterContext(tempfile.TemporaryDirectory())), free_port()
        self.enterContext(
            Server(port, folder / "log", MARTLET, "dev", "--listen", f"127.0.0.1:{port}", "--data", folder)
        )
        self.api, self.url = Connection(port, key="dev"), f"http://127.0.0.1:{port}/console"
        self.page = self.enterContext(
            self.browser.new_context(locale="en-US", viewport={"width": 1200, "height": 900})
        ).new_page()
        self.addCleanup(self.api.http.close)
        self.faults = []
        self.page.on("pageerror", lambda error: self.faults.append(str(error)))
        self.page.on("console", lambda line: is_fault(line) and self.faults.append(line.text))
        self.page.on(
            "request", lambda call: call.url.startswith(f"http://127.0.0.1:{port}/") or self.faults.append(call.url)
        )

    def tearDown(self):
        self.assertEqual(self.faults, [])
        self.assertEqual(self.page.locator("main img:not([src$='icon.svg'])").count(), 0)

    def open(self, view="overview"):
        self.page.goto(f"{self.url}#key=dev")
        expect(self.page.get_by_role("heading", name="Overview")).to_be_visible()
        self.page.goto(f"{self.url}#/demo/{view}")

    def picture(self, name):
        if folder := os.environ.get("SCREENSHOTS"):
            self.page.screenshot(path=f"{folder}/{name}.png")

    def register(self, number, **fields):
        return self.api.call("POST", APP + "devices", {"token": token(number), **fields})

    def send(self, to, **fields):
        return self.api.call("POST", APP + "notifications?wait=20", {"to": to, "body": "Hi", **fields})

    def retire(self, number):
        self.api.call("POST", "/simulator/rules", {"reason": "Unregistered", "token": token(number), "times": 1})
        self.send({"tokens": [token(number)]}, label=MARKUP)

    def test_a_shared_link_survives_signing_in_by_keyboard(self):
        self.page.goto(self.url + "/#/demo/schedules")
        expect(self.page.get_by_label("API key")).to_be_focused()
        self.page.keyboard.type("wrong\n")
        expect(self.page.get_by_role("alert")).to_have_text("The key is not known.")
        self.page.keyboard.type("dev\n")
        expect(self.page.get_by_text("No schedules")).to_be_visible()
        self.page.get_by_role("button", name="Sign out").click()
        self.page.reload()
        expect(self.page.get_by_label("API key")).to_be_visible()

    def test_one_search_tells_why_a_user_got_nothing(self):
        device = self.register(1, user=MARKUP, topics=[MARKUP])
        self.retire(1)
        self.send({"users": [MARKUP]})
        self.open()
        expect(self.page.get_by_role("link", name="Unregistered")).to_be_visible()
        self.page.keyboard.press("/")
        self.page.keyboard.type(MARKUP + "\n")
        expect(self.page.locator(".timeline li")).to_contain_text(["No active device takes", "The app was removed"])
        expect(self.page.get_by_role("cell", name=MARKUP)).to_have_count(3)
        self.picture("search")
        for text in (f"<{token(1).upper()}>", device["id"]):
            self.page.get_by_role("searchbox").fill(text)
            self.page.keyboard.press("Enter")
            self.page.reload()
            expect(self.page.locator(".timeline li")).to_contain_text(["Unregistered"])
        self.page.goto(f"{self.url}#/demo/search?q=nobody")
        expect(self.page.get_by_text("No device is registered for it")).to_be_visible()

    def test_the_composer_previews_asks_and_sends(self):
        for number in range(12):
            self.register(number, topics=["news"])
        self.open("compose")
        self.page.get_by_label("Send to").select_option("topics")
        self.page.get_by_label("Recipients").fill("news")
        self.page.get_by_label("Title", exact=True).fill(MARKUP)
        self.page.get_by_label("Body").fill("Café")
        expect(self.page.get_by_role("status")).to_have_text("Reaches 12 devices.")
        expect(self.page.get_by_label("Lock screen preview")).to_contain_text(MARKUP)
        size = self.page.get_by_text(re.compile("APNs · ")).inner_text()
        self.picture("compose")
        for answer in ("Back", "Send"):
            self.assertEqual(self.api.call("GET", APP + "notifications")["items"], [])
            self.page.get_by_role("button", name="Send").click()
            self.page.get_by_role("dialog", name="Send to 12 devices?").get_by_role("button", name=answer).click()
        expect(self.page.get_by_role("link", name="accepted 12")).to_be_visible()
        self.picture("notification")
        payload = json.dumps(
            {"aps": {"alert": {"title": MARKUP, "body": "Café"}}}, separators=(",", ":"), ensure_ascii=False
        )
        self.assertEqual(size, f"APNs · {len(payload.encode())} of 4,096 bytes")
        self.page.get_by_role("link", name="Inbox").click()
        expect(self.page.locator(".banner strong")).to_have_text([MARKUP] * 12)
        self.send({"tokens": [token(99)]}, title="Live")
        expect(self.page.locator(".banner strong").first).to_have_text("Live")
        self.picture("inbox")

    def test_cancelling_restoring_and_deleting(self):
        self.register(1)
        self.retire(1)
        later = self.api.call("POST", APP + "notifications", {"to": {"all": True}, "body": "Later", "delay": 600})
        self.api.call(
            "POST", APP + "schedules", {"cron": "@yearly", "notification": {"to": {"all": True}, "title": MARKUP}}
        )
        self.open()
        for view, button, yes, result in [
            (f"notifications/{later['id']}", "Cancel…", "Cancel it", f"{later['id']} cancelled"),
            ("devices?status=retired", "Restore…", "Restore", "Restored 1."),
            ("schedules", "Delete…", "Delete", "No schedules"),
        ]:
            self.page.goto(f"{self.url}#/demo/{view}")
            self.page.get_by_role("button", name=button).click()
            self.page.get_by_role("dialog").get_by_role("button", name=yes).click()
            expect(self.page.get_by_text(result)).to_be_visible()

    def test_a_paused_provider_shows_with_its_hint(self):
        self.api.call("POST", "/simulator/rules", {"reason": "BadEnvironmentKeyInToken", "environment": "production"})
        self.api.call("POST", "/simulator/rules", {"reason": "BadDeviceToken", "environment": "sandbox"})
        self.api.call("POST", APP + "notifications", {"to": {"tokens": [token(1)]}, "body": "Hi"})
        self.open()
        expect(self.page.get_by_role("listitem").filter(has_text="paused")).to_contain_text("other environment")
        expect(self.page.locator(".figure").filter(has_text="Waiting").locator("strong")).to_have_text("1")

    def test_every_view_fits_a_phone_in_the_dark(self):
        self.register(1, user=MARKUP * 4, topics=["news"])
        self.retire(1)
        self.page.set_viewport_size({"width": 375, "height": 760})
        self.page.emulate_media(color_scheme="dark")
        self.open()
        for view in ("Overview", "Notifications", "Deliveries", "Devices", "Schedules", "Compose", "Inbox"):
            self.page.get_by_role("navigation", name="Views").get_by_role("link", name=view).click()
            expect(self.page.get_by_role("heading", level=1, name=view)).to_be_visible()
            self.assertEqual(self.page.evaluate("document.documentElement.scrollWidth"), 375, view)
            self.picture(f"phone-{view.lower()}")
        expect(self.page.locator("html")).to_have_css("background-color", "rgb(16, 18, 27)")
