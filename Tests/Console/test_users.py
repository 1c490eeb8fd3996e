"""A user's page, as a support person uses it."""

import json
from datetime import UTC, datetime, timedelta
from urllib.parse import quote

from console_case import MARKUP, ConsoleCase
from playwright.sync_api import expect

USER = f"a/b?{MARKUP}"
PATH = "users/" + quote(USER, safe="")


class UserTest(ConsoleCase):
    def open_user(self):
        self.open(f"users?id={quote(USER, safe='')}")

    def test_why_did_this_user_get_nothing_yesterday(self):
        self.register(1, user=USER)
        self.api.call("PATCH", PATH, {"preferences": {"chat": False}})
        sent = self.send({"users": [USER]}, title=MARKUP, body="Lunch?", purpose="chat")
        self.page.clock.set_fixed_time(datetime.fromisoformat(sent["finished_at"]) + timedelta(days=1))
        self.open()
        self.page.keyboard.press("/")
        self.page.keyboard.type(USER + "\n")
        glance = self.card("At a glance")
        glance.get_by_role("link", name="Today").click()
        expect(glance).to_contain_text("Nothing was addressed to them.")
        glance.get_by_role("link", name="Yesterday").click()
        expect(glance.get_by_role("heading", name="Yesterday")).to_be_visible()
        expect(glance).to_contain_text("1 message not sent: Turned off.")
        expect(glance).to_contain_text("They have turned off: chat.")
        expect(self.card("Messages").get_by_role("listitem")).to_contain_text(MARKUP)
        expect(self.card("Messages").get_by_role("listitem")).to_contain_text("Lunch?")
        self.picture("user")

    def test_one_timeline_has_what_is_scheduled_held_and_sent(self):
        now = datetime.now(UTC)
        hours = {"from": f"{now - timedelta(hours=1):%H:%M}", "to": f"{now + timedelta(hours=1):%H:%M}"}
        self.register(1, user=USER)
        self.register(2, user=USER)
        self.api.call("PATCH", PATH, {"quiet_hours": hours, "time_zone": "UTC"})
        self.post({"users": [USER]}, title="Offer", purpose="marketing")
        self.post({"users": [USER]}, title="Reminder", delay=600)
        self.send({"users": [USER]}, title="Receipt")
        self.open_user()
        entries = self.card("Messages").get_by_role("listitem")
        expect(entries).to_contain_text(["Reminder", "Offer", "Receipt"])
        expect(entries).to_contain_text(["Starts on", "Held for quiet hours", "Handed to the push service"])
        expect(entries).to_have_count(3)

    def test_a_message_that_its_sender_paused_says_so(self):
        self.register(1, user=USER)
        self.api.call("POST", "pause")
        sent = self.post({"users": [USER]})
        self.api.call("POST", f"notifications/{sent['id']}/pause")
        self.open_user()
        expect(self.card("At a glance")).to_contain_text("The whole app is paused.")
        expect(self.card("Messages")).to_contain_text("paused by the sender")
        expect(self.card("Messages")).to_contain_text("Waiting to leave")

    def test_a_retired_device_and_an_unknown_user_are_explained(self):
        self.register(1, user=USER)
        self.retire(1)
        self.open_user()
        expect(self.card("At a glance")).to_contain_text("None of their devices works any more.")
        self.tab("Users")
        self.page.get_by_label("User id").fill("nobody")
        self.button("Look up").click()
        expect(self.card("At a glance")).to_contain_text("No device is registered.")

    def test_saving_preferences_changes_only_what_was_edited(self):
        self.register(1, user=USER)
        self.open_user()
        self.page.get_by_role("combobox", name="marketing").select_option("Off")
        self.page.get_by_label("Quiet from").fill("22:00")
        self.page.get_by_label("Quiet until").fill("07:30")
        self.api.call("PATCH", PATH, {"preferences": {"chat": False}})
        self.button("Save preferences").click()
        expect(self.page.get_by_text("The preferences were saved.")).to_be_visible()
        user = self.api.call("GET", PATH)
        self.assertEqual(user["preferences"], {"chat": False, "marketing": False})
        self.assertEqual(user["quiet_hours"], {"from": "22:00", "to": "07:30"})

    def test_a_test_push_an_export_and_erasure(self):
        device = self.register(1, user=USER)
        self.open_user()
        self.button("Send a test…").click()
        self.answer("Send")
        expect(self.card("At a glance")).to_contain_text("1 message went out.")
        with self.page.expect_download() as download:
            self.button("Export").click()
        self.assertEqual(json.loads(download.value.path().read_text())["devices"][0]["id"], device["id"])
        self.button("Erase…").click()
        self.answer("Erase")
        expect(self.page.get_by_text("The user was erased.")).to_be_visible()
        self.assertEqual(self.api.status("GET", PATH), 404)
        self.tab("Audit log")
        expect(self.page.locator("tbody tr")).to_contain_text(["Erased a user", "Exported a user"])
        self.tab("Single sends")
        self.page.locator(".message a").click()
        expect(self.card("Message")).to_be_visible()
        expect(self.page.locator("main")).not_to_contain_text("This is a test")
        self.picture("erased")
