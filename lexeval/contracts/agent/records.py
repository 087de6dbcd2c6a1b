"""What the tools return, as the model is shown it. Dates are YYYY-MM-DD; None stands for "not found"."""

from typing import Literal, TypedDict


class ContractRecord(TypedDict):
    id: str
    title: str
    kind: Literal["master", "amendment", "other"]
    date: str | None
    master_id: str | None


class MasterDate(TypedDict):
    id: str
    title: str
    master_date: str | None


class Termination(TypedDict):
    id: str
    title: str
    current_term_end: str | None
    term_status: Literal["running", "renewed", "ended", "open", "unknown"]
    standing: str
    notice_days: int | None
    notice_period: str | None
    notice_deadline: str | None
    next_notice_deadline: str | None
    as_of: str
    termination_date: str | None
    term: Literal["fixed", "renews", "renewable", "until_terminated", "until_event", "follows_master", "unstated"]
    renewal_months: int | None
    set_by: str


class GoverningLaw(TypedDict):
    id: str
    title: str
    governing_law: str | None
    set_by: str


class FundRecord(TypedDict):
    id: str
    title: str
    name: str
    added: str | None
    removed: str | None


class PartyRecord(TypedDict):
    name: str
    role: Literal["trust", "fund", "custodian", "other"]
    contract_ids: list[str]
    removed: str | None


class Applied(TypedDict):
    id: str
    title: str
    date: str | None
    diff: str


class NotApplied(TypedDict):
    id: str
    title: str
    date: str | None
    reason: str
    text: str


class ClauseRecord(TypedDict):
    id: str
    number: int
    date: str | None
    heading: str
    label: str
    text: str
    redline: str
    amended_by: list[Applied]
    not_applied: list[NotApplied]


class Summary(TypedDict):
    summary: str


class Change(TypedDict):
    older_id: str
    older_date: str | None
    newer_id: str
    newer_date: str | None
    newer_title: str
    changes: str
    diff: str
    current_text: str | None
    not_applied: list[NotApplied]
