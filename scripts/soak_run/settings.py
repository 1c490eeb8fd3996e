"""The settings of a soak run's gateways, and the faults of its simulator."""

from pathlib import Path

from rig import Rig

PROVIDERS = ("apns", "fcm", "webpush")
UNCAPPED_PURPOSE = "news"
CAPPED_PURPOSE = "offers"
CAP = 3
"""Its window outlasts any run, so that the audit can count exactly, without regard to time."""

BRIEF_PURPOSE = "digest"
BRIEF_WINDOW_SECONDS = 3
"""It has a cap of one in that time."""

QUIET_PURPOSE = "story"

FINAL_REFUSAL = 400
"""The status of the one refusal among the faults that a gateway should not retry."""

PROVIDER_FAULTS: list[dict[str, object]] = [
    {"reason": "TooManyRequests", "chance": 0.02},
    {"reason": "InternalServerError", "chance": 0.01},
    {"reason": "BadTopic", "status": FINAL_REFUSAL, "chance": 0.005},
    {"reason": "Shutdown", "chance": 0.0005},
    {"action": "stall", "seconds": 2, "chance": 0.002},
    {"action": "refuse_stream", "chance": 0.01},
    {"action": "goaway", "chance": 0.0005},
    {"action": "disconnect", "chance": 0.0005},
]


def make_rig(folder: Path) -> Rig:
    """Its app sends to the simulator through all three providers, and waits only briefly before a retry."""
    timeout: dict[str, object] = {"request_timeout": "1s"}
    rig = Rig(folder, apns=timeout, retry={"initial": "50ms", "max": "500ms", "server_error": "200ms"})
    simulator = f"127.0.0.1:{rig.apns_port}"
    connection = {"ca_file": "simulator.crt", **timeout}
    rig.settings["apps"]["shop"] |= {
        "fcm": {
            "service_account_file": "service-account.json",
            "url": f"https://{simulator}",
            "retry_wait": "100ms",
            "quota_wait": "200ms",
            **connection,
        },
        "webpush": {
            "key_file": "vapid.pem",
            "subject": "mailto:ops@shop.example",
            "origins": ["https://shop.example"],
            "hosts": [simulator],
            **connection,
        },
        "purposes": {
            UNCAPPED_PURPOSE: {},
            CAPPED_PURPOSE: {"caps": [{"count": CAP, "per": "30d"}]},
            BRIEF_PURPOSE: {"caps": [{"count": 1, "per": f"{BRIEF_WINDOW_SECONDS}s"}]},
            QUIET_PURPOSE: {},
        },
    }
    return rig
