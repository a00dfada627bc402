"""Which column plays which role."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Literal

from adcore.errors import InputError, quoted, suggest
from adcore.tables.aliases import Ranks, fold, is_spelling, ranked
from adcore.tables.options import Reading

Given = Mapping[str, str | Sequence[str] | None]
Kind = Literal[
    "number", "count", "label", "text", "time", "features", "numbers", "categories", "part"
]


@dataclass(frozen=True)
class Role:
    """A part that a column plays.

    A `number` is read as a float, and so is a `count`, which is whole and adds up. A `label` keeps
    its type and spelling, and `text` its spaces too. A `time` is read as seconds on the table's
    clock. A label or a time may join several columns. A row without a value is set aside, unless
    the role has `gaps`.

    `numbers`, `categories` (labels) and `features` (either, by content) are any number of columns,
    which may have gaps and are never found by name. Unless `exclusive`, the last two may reuse
    the column of a label or a time. A `part` is the text by which `--by` splits the rows.

    A role is not looked for where the role named by `unless` has a column. If none of its own
    names is found, it is found by those of the role named by `stand_in`.
    """

    name: str
    kind: Kind
    description: str
    required: bool = True
    aliases: tuple[str, ...] = ()
    gaps: bool = False
    exclusive: bool = False
    unless: str = ""
    stand_in: str = ""

    @property
    def is_list(self) -> bool:
        return self.kind in ("features", "numbers", "categories")

    @property
    def ranks(self) -> Ranks:
        """The names that the role is found by, best first. Columns joined are finer than one."""
        ranks = [] if self.is_list else ranked(self.name, self.aliases)
        ranks += ranked(self.stand_in, ()) if self.stand_in else []
        return sorted(filter(None, ranks), key=lambda names: " + " not in names[0])


@dataclass(frozen=True)
class Request:
    """The roles of a study, the columns that the user named for them, and how to read them."""

    roles: tuple[Role, ...]
    given: Given
    reading: Reading = field(default_factory=Reading)
    only: Role | None = None  # read this role alone; the others still find the header

    def _named(self, role: Role) -> list[str]:
        value = self.given.get(role.name) or []
        return [value] if isinstance(value, str) else list(value)

    def roles_in(self, header: Sequence[str]) -> int:
        """How many roles a line could fill, were it the header."""
        folded = set(map(fold, header))
        return sum(not folded.isdisjoint(names) for names in self._spellings)

    @functools.cached_property
    def _spellings(self) -> list[set[str]]:
        return [set(map(fold, self._named(role) or chain(*role.ranks))) for role in self.roles]

    def match(self, header: Sequence[str], source: str) -> dict[Role, list[int]]:
        """The positions in the header of each role that it fills."""
        found = self._match([role for role in self.roles if not role.unless], header, source)
        filled = {role.name for role in found}
        wanted = [role for role in self.roles if role.unless not in filled]
        return self._match(wanted, header, source) if any(r.unless for r in wanted) else found

    def _match(
        self, roles: list[Role], header: Sequence[str], source: str
    ) -> dict[Role, list[int]]:
        found: dict[Role, list[int]] = {}
        taken: dict[int, Role] = {}
        # Named columns are claimed first, so that an alias cannot take one of them.
        for role in sorted(roles, key=lambda role: not self._named(role)):
            if names := self._named(role):
                positions = [position(name, role.name, header, source) for name in names]
            elif role.is_list or (self.given.get(role.name) == "" and not role.required):
                continue
            else:
                positions = _discover(role, taken, header, source)
            for place in positions:
                if place in taken and not _may_share(role, taken[place]):
                    raise InputError(
                        f"Column {header[place]!r} of {source} is given twice, for "
                        f"{taken[place].name} and for {role.name}. A column can play one role."
                    )
                taken[place] = role
            if positions:
                found[role] = positions
        return {role: found[role] for role in roles if role in found}


def _may_share(role: Role, other: Role) -> bool:
    """An ad may be named by its brand and size, and have the brand as a feature too."""
    kinds = {role.kind, other.kind}
    if "part" in kinds:
        return True
    descriptive = kinds & {"features", "categories"} and kinds & {"label", "time"}
    return bool(descriptive) and not (role.exclusive or other.exclusive)


def position(name: str, purpose: str, header: Sequence[str], source: str) -> int:
    exact = [i for i, column in enumerate(header) if column == name]
    matches = exact or [i for i, column in enumerate(header) if fold(column) == fold(name)]
    if not matches:
        raise InputError(
            f"{source} has no column {name!r}, which was given for {purpose}. "
            + suggest(name, header, "columns")
        )
    if len(matches) > 1:
        raise InputError(f"{source} has {len(matches)} columns called {name!r}. Rename one.")
    return matches[0]


def _discover(role: Role, taken: dict[int, Role], header: Sequence[str], source: str) -> list[int]:
    free = [i for i in range(len(header)) if i not in taken or _may_share(role, taken[i])]

    def spelt(alias: str) -> list[int]:
        return [i for i in free if is_spelling(header[i], alias)]

    for rank in role.ranks:
        for parts in ([spelt(part) for part in name.split(" + ")] for name in rank):
            if len(parts) > 1 and all(len(part) == 1 for part in parts):
                return [part[0] for part in parts]
        matches = sorted({i for name in rank for i in spelt(name)})
        if len(matches) > 1:
            raise InputError(
                f"In {source}, each of {quoted(header[i] for i in matches)} could be the "
                f"{role.name}. Choose one with {role.name}=COLUMN, or rename the others."
            )
        if matches:
            return matches
    if role.required:
        # A column of this name that another role took is reported as given twice.
        if same := [i for i, column in enumerate(header) if fold(column) == fold(role.name)]:
            return same[:1]
        raise InputError(
            f"{source} has no column for {role.name} ({role.description}). Name it with "
            f"{role.name}=COLUMN. {suggest(role.name, header, 'columns')}"
        )
    return []
