"""Names as a question or a program gives them."""

from contextlib import suppress

from lexeval.contracts.names import name_key, same_name
from lexeval.contracts.records import Role
from lexeval.contracts.store.entities import UnknownEntityError
from lexeval.contracts.store.reader import Store

_CANDIDATES = 200


class UnknownNameError(UnknownEntityError):
    """An `UnknownEntityError` that keeps the name."""

    def __init__(self, name: str, error: UnknownEntityError) -> None:
        super().__init__(str(error), error.closest)
        self.name = name

    @property
    def is_partial(self) -> bool:
        """Whether the words are part of some party's name, and so no condition that a model could make sense of."""
        words = set(name_key(self.name).split())
        return any(words <= set(name_key(entity.name).split()) for entity in self.closest)


def spelling(store: Store, name: str, role: Role | None = None) -> str:
    """Return a party's name as the store spells it. Part of a name is enough if only one party has those words."""
    try:
        return store.entity(name, role).name
    except UnknownEntityError as error:
        failure = error
    if role:
        with suppress(UnknownEntityError):
            entity = store.entity(name)
            failure = UnknownEntityError(f"no {role} named {name!r}: that party's role is {entity.role}.", (entity,))
    if not any(same_name(name, entity.name) for entity in failure.closest):
        matches = {each.name for each in store.closest(name, role, limit=_CANDIDATES) if is_part_of(name, each.name)}
        if len(matches) == 1:
            return matches.pop()
    raise UnknownNameError(name, failure)


def is_part_of(typed: str, name: str) -> bool:
    """Whether the typed words are all in a name, but are not just another spelling of it."""
    words = set(name_key(typed).split())
    return bool(words) and words <= set(name_key(name).split()) and not same_name(typed, name)
