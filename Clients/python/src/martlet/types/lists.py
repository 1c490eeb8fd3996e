"""Lists of users."""

from typing import TypedDict

from .devices import RejectedRow


class UserList(TypedDict):
    name: str
    count: int
    updated_at: str


class ListUpload(UserList):
    erased_count: int
    rejected_count: int
    rejected: list[RejectedRow]
