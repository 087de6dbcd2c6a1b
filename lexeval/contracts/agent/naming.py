"""Names as a question or a program gives them."""

from contextlib import suppress

from lexeval.contracts.names import name_key
from lexeval.contracts.records import Role
from lexeval.contracts.store.entities import UnknownEntityError
from lexeval.contracts.store.reader import Store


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
    """A party's name as the store spells it."""
    try:
        return store.entity(name, role).name
    except UnknownEntityError as error:
        failure = error
    if role:
        with suppress(UnknownEntityError):
            entity = store.entity(name)
            failure = UnknownEntityError(f"no {role} named {name!r}: that party's role is {entity.role}.", (entity,))
    raise UnknownNameError(name, failure)
