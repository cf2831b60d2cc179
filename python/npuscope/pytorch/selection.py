"""Which calls are recorded: `scope`, `list`, the directions of `data_mode`, and `risk_level`."""

from npuscope.pytorch.config import Settings
from npuscope.pytorch.entry import Call
from npuscope.pytorch.operators import Operator


class Selection:
    """For one step. Two names in `scope` are a range; any other number of them are chosen one by one."""

    def __init__(self, settings: Settings) -> None:
        options = settings.options
        self.forward = options.wants("forward", "backward")
        self.backward = options.wants("backward", "forward")
        self._parts = options.list
        self._range = options.scope if len(options.scope) == 2 else None
        self._names = () if self._range else options.scope
        self._has_begun = self._has_ended = False
        self._is_narrowed = bool(options.scope or options.list)
        self._risk_level = "ALL" if self._is_narrowed else settings.risk_level
        # At L0 a chosen module does not bring those within it, except as the start of a range.
        self._inherits = settings.level == "mix"

    def admits(self, operator: Operator) -> bool:
        if self._risk_level == "ALL":
            return True
        return operator.is_core if self._risk_level == "CORE" else not operator.is_rearranging

    def begins(self, call: Call, direction: str) -> bool:
        """Whether to record a call that begins now."""
        is_wanted = self.forward if direction == "forward" else self.backward
        if not self._is_narrowed:
            return is_wanted
        lineage = list(call.lineage(direction))
        if self._range:
            self._has_begun |= self._range[0] in lineage
            if not self._has_begun or self._has_ended:
                return False
        names = lineage if self._inherits else lineage[:1]
        return (
            is_wanted
            and (not self._names or any(name in self._names for name in names))
            and (not self._parts or any(part in name for name in names for part in self._parts))
        )

    def ends(self, call: Call, direction: str) -> None:
        if self._range and self._has_begun and call.name(direction) == self._range[1]:
            self._has_ended = True
