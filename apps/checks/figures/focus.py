"""Follow whom a text is talking about, as it goes along."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from apps.checks.figures.grid import Grid, Selection
from apps.checks.figures.names import Axis, Mention

# How many names bear on one figure. The bound keeps a sentence that never ends linear.
REACH = 8


@dataclass(slots=True)
class Focus:
    current: dict[Axis, list[Selection]] = field(default_factory=dict)
    recent: tuple[Selection, ...] = ()
    # Once a figure has been given for the current names, the next name replaces them.
    answered: set[Axis] = field(default_factory=set)
    # Those that gave way to a name from another table.
    displaced: dict[Axis, list[Selection]] = field(default_factory=dict)

    def hear(self, mention: Mention, joins: bool = False) -> None:
        if self.answered and not joins and mention.rows:
            grids = {axis[0] for axis in mention.rows}
            for axis in [axis for axis in self.answered if axis in mention.rows or axis[0] not in grids]:
                self.answered.remove(axis)
                rows = self.current.pop(axis)
                if axis[0] not in grids:
                    self.displaced[axis] = rows
        for axis, named in mention.rows.items():
            self.current[axis] = [*self.current.pop(axis, [])[1 - REACH :], named]
        self.notice(mention)

    def notice(self, mention: Mention) -> None:
        self.recent = tuple(dict.fromkeys((*mention.rows.values(), *self.recent)))[:REACH]

    def begin(self, carried: Iterable[Mention]) -> None:
        self.current, self.answered, self.displaced = {}, set(), {}
        for mention in carried:
            self.hear(mention)

    def recall(self) -> None:
        """A name that came between does not take over a pronoun: "Ann led Sales, and she closed 40"."""
        self.current = self.displaced | self.current

    def subjects(self) -> tuple[Selection, ...]:
        self.answered = set(self.current)
        by_grid: dict[Grid, list[Selection]] = {}
        for (grid, _, _), choices in reversed(self.current.items()):
            if grid in by_grid:
                overlaps = [both for a in by_grid[grid] for b in choices if (both := a & b).rows]
                choices = overlaps[:REACH] or by_grid[grid]
            by_grid[grid] = choices
        return tuple({rows: None for choices in by_grid.values() for rows in choices})
