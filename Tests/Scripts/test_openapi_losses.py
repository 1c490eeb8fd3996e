"""Shows that the upgrade check's comparison of OpenAPI documents finds real losses, and only those."""

import copy
import json
import unittest
from pathlib import Path
from typing import Any

from upgrade import openapi_losses

DOCUMENT = json.loads((Path(__file__).resolve().parents[2] / "Sources/API/Embedded/openapi.json").read_text())
DEVICES = "/v1/apps/{app}/devices"


class OpenAPILossTests(unittest.TestCase):
    def setUp(self) -> None:
        self.old: Any = copy.deepcopy(DOCUMENT)
        self.new: Any = copy.deepcopy(DOCUMENT)
        self.schemas = self.new["components"]["schemas"]

    def losses(self, *in_prose: str) -> list[str]:
        return list(openapi_losses.find(self.old, self.new, set(in_prose)))

    def assert_lost(self, ending: str) -> None:
        losses = self.losses()
        self.assertTrue(any(loss.endswith(ending) for loss in losses), losses)

    def test_writing_a_schema_in_place_is_no_loss(self) -> None:
        self.schemas["Delivery"]["properties"]["provider"] = {
            "type": ["null", "string"],
            "enum": ["fcm", "apns", "webpush", None],
        }
        self.assertEqual(self.losses(), [])

    def test_additions_are_no_loss(self) -> None:
        self.schemas["Provider"]["enum"].append("pigeon")
        self.schemas["Registration"]["properties"]["loft"] = {"type": "string"}
        self.schemas["Device"]["properties"]["loft"] = {"type": "string"}
        self.schemas["Device"]["required"].append("loft")
        self.assertEqual(self.losses(), [])

    def test_a_route(self) -> None:
        del self.new["paths"][DEVICES]["get"]
        self.assert_lost(f"GET {DEVICES} is gone")

    def test_an_operation_id(self) -> None:
        self.new["paths"][DEVICES]["get"]["operationId"] = "findDevices"
        self.assert_lost("has another id or tag")

    def test_a_kind_of_key(self) -> None:
        self.new["paths"][DEVICES]["post"]["security"].remove({"clientKey": []})
        self.assert_lost("no longer takes {'clientKey': []}")

    def test_a_parameter(self) -> None:
        operation = self.new["paths"][DEVICES]["get"]
        operation["parameters"] = [each for each in operation["parameters"] if each["name"] != "topic"]
        self.assert_lost("topic (in query) is gone")

    def test_a_status(self) -> None:
        del self.new["paths"][DEVICES]["post"]["responses"]["201"]
        self.assert_lost("no longer answers 201")

    def test_a_media_type(self) -> None:
        del self.new["paths"][DEVICES]["get"]["responses"]["200"]["content"]["text/csv"]
        self.assert_lost("is no longer text/csv")

    def test_a_field_behind_references_and_a_union(self) -> None:
        del self.schemas["Exclusion"]["properties"]["locales"]
        self.assert_lost("/notifications/*/where/not/locales is gone")

    def test_one_type_of_a_map_s_values(self) -> None:
        self.schemas["TagValues"]["additionalProperties"]["type"].remove("number")
        self.assert_lost("/tags/* can no longer be number")

    def test_a_request_field_that_becomes_required(self) -> None:
        self.schemas["Registration"]["required"] = ["user"]
        self.assert_lost("body/user is now required")

    def test_a_tighter_limit(self) -> None:
        self.schemas["Audience"]["properties"]["users"]["maxItems"] = 10
        self.assert_lost("/to/users has a lower maxItems")

    def test_an_answer_s_field_that_becomes_optional(self) -> None:
        self.schemas["Delivery"]["required"].remove("attempts")
        self.assert_lost("/attempts may now be absent")

    def test_an_answer_s_field_that_becomes_nullable(self) -> None:
        self.schemas["Device"]["properties"]["token"]["type"] = ["string", "null"]
        self.assert_lost("/token can now be null")

    def test_an_enum_value(self) -> None:
        self.schemas["Priority"]["enum"].remove("low")
        self.assert_lost("/priority can no longer be 'low'")

    def test_a_spelling_must_be_both_listed_and_described(self) -> None:
        self.old["components"]["schemas"]["InterruptionLevel"]["enum"].append("time_sensitive")
        self.assertEqual(self.losses("time_sensitive"), [])
        self.assertNotEqual(self.losses(), [])
        del self.schemas["InterruptionLevel"]["description"]
        self.assertNotEqual(self.losses("time_sensitive"), [])
