"""What a user's page says of whether an alert would reach them now."""

from console_case import Connection, ConsoleCase, Rig
from playwright.sync_api import expect

WORKING = "They have a working device"
NO_ALERT = "None of their devices can show an alert."
FCM_TOKEN = "device1:APA91bMadeUpForTheConsole"
OTHER_KINDS = "voip pushtotalk location complication fileprovider widgets controls liveactivity_start liveactivity"


class VerdictTest(ConsoleCase):
    def check_verdict(self, user, says, omits):
        self.go(f"users?id={user}")
        glance = self.card("At a glance")
        for words in says:
            expect(glance).to_contain_text(words)
        for words in omits:
            expect(glance).not_to_contain_text(words)

    def test_a_token_for_another_kind_of_push_is_no_working_device(self):
        self.open()
        for number, kind in enumerate(OTHER_KINDS.split()):
            self.register(number, user=kind, kind=kind)
            self.check_verdict(kind, says=[NO_ALERT, f"other kinds of push ({kind})"], omits=[WORKING])

    def test_such_a_token_does_not_hide_that_the_phone_is_retired(self):
        self.register(1, user="u1")
        self.register(2, user="u1", kind="liveactivity", activity="order-7")
        self.retire(1)
        self.open()
        self.check_verdict("u1", says=["None of their devices works any more."], omits=[WORKING])

    def test_such_a_token_is_not_held_against_a_working_phone(self):
        self.register(1, user="u1")
        self.register(2, user="u1", kind="voip", opted_out=True)
        self.register(3, user="u1", kind="widgets", settings={"authorization": "denied"})
        self.open()
        self.check_verdict("u1", says=[WORKING], omits=[NO_ALERT])

    def test_a_phone_is_found_behind_a_hundred_newer_tokens(self):
        self.register(1, user="u1")
        self.register_many(100, user="u1", kind="liveactivity")
        self.open()
        self.check_verdict("u1", says=[WORKING], omits=[NO_ALERT])

    def test_devices_that_refuse_alerts_do_not_count(self):
        causes = ["has opted out of all pushes.", "does not allow notifications."]
        self.register(1, user="u1", opted_out=True)
        self.register(2, user="u1", settings={"authorization": "denied"})
        self.open()
        self.check_verdict("u1", says=[NO_ALERT, *causes], omits=[WORKING])
        self.register(3, user="u1")
        self.go("overview")
        self.check_verdict("u1", says=causes, omits=[NO_ALERT])

    def test_provisional_permission_counts(self):
        self.register(1, user="u1", settings={"authorization": "provisional", "alert": False})
        self.open()
        self.check_verdict("u1", says=[WORKING], omits=[NO_ALERT])

    def test_each_platform_counts(self):
        subscription = self.api.call("POST", "/simulator/subscriptions")
        self.api.call("POST", "devices", {"provider": "webpush", "subscription": subscription, "user": "web"})
        self.register(1, user="android", provider="fcm", token=FCM_TOKEN)
        self.open()
        for user in ("web", "android"):
            self.check_verdict(user, says=[WORKING], omits=[NO_ALERT])


class RemovedPlatformTest(ConsoleCase):
    def start(self, folder):
        """The user's only device registers while the app has settings for FCM, which it then loses."""
        rig = Rig(folder)
        self.enterContext(rig.simulator())
        app = rig.settings["apps"]["shop"]
        app["fcm"] = {
            "service_account_file": "service-account.json",
            "url": f"https://127.0.0.1:{rig.apns_port}",
            "ca_file": "simulator.crt",
        }
        api = Connection(rig.port)
        with rig.gateway():
            api.call("POST", "devices", {"token": FCM_TOKEN, "provider": "fcm", "user": "u1"})
            api.http.close()
        del app["fcm"]
        self.enterContext(rig.gateway())
        return api

    def test_a_device_on_a_platform_that_is_not_set_up_does_not_count(self):
        self.open("users?id=u1")
        expect(self.card("At a glance")).to_contain_text(NO_ALERT)
        expect(self.card("At a glance")).to_contain_text("One Android device is on a platform that is not set up.")
