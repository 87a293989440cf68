"""A refused request, and its form as an RFC 9457 problem."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from msgspec import Struct


class FieldError(Struct, frozen=True):
    field: str
    message: str


class Problem(Struct, omit_defaults=True):
    type: str
    title: str
    status: int
    detail: str
    code: str
    errors: list[FieldError] = []


class Refusal(Exception):
    def __init__(self, status: int, code: str, detail: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(detail)
        self.problem = Problem("about:blank", HTTPStatus(status).phrase, status, detail, code)
        self.headers = headers


def invalid(errors: Mapping[str, str], code: str = "invalid-input") -> Refusal:
    """A 422, from a message for each field."""
    refusal = Refusal(422, code, " ".join(errors.values()))
    refusal.problem.errors = [FieldError(field, message) for field, message in errors.items()]
    return refusal


def an_object(body: object) -> dict[str, Any]:
    if not isinstance(body, dict):
        raise invalid({"body": "The body must be a JSON object."})
    return body
