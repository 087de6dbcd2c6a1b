"""What the clouds share: a region, and credentials that the cloud's own library finds."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

from lexeval.models.base import Fault
from lexeval.models.direct import DirectModel
from lexeval.models.refusal import Refusal


class CloudModel(DirectModel):
    """A model at Amazon Bedrock or Vertex AI. Only `check` looks for credentials, so an estimate needs none."""

    PREFIX: ClassVar[str]
    SIGN_IN: ClassVar[str]
    """A sentence that says how to provide credentials."""

    @property
    def identity(self) -> Mapping[str, Any]:
        return {**super().identity, "api": self.PREFIX}

    @cached_property
    def own_server(self) -> bool:
        return False

    def retirement(self) -> str:
        return ""  # a cloud retires a model on its own dates, and not on its maker's

    def fault(self, refusal: Refusal, culprit: str = "") -> Fault:
        advice = f"Check that your account may use this model in this region. {self.SIGN_IN}"
        fault = refusal.fault(self.name, advice, culprit)
        if refusal.status == 404 or refusal.code == "model_not_found":
            fault.message += " A model may also be available only in some regions."
        return fault

    def unsendable(self, error: Exception | None) -> Fault:
        fault = super().unsendable(error)
        return replace(fault, message=f"{fault.message} Your credentials may have expired. {self.SIGN_IN}")
