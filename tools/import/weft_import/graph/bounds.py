"""What is known about the signs of a graph's extents, and what its calls must check."""

from collections.abc import Mapping

from .extents import Extent, Form, never_negative, positive_part, substituted
from .proofs import follows


class Bounds:
    """Each list holds forms, and stands for the claims that they are not negative."""

    def __init__(self) -> None:
        self.assumed: list[Form] = []
        """What the source does not need, and the imported graph does. Other calls are refused."""
        self.extents: list[Form] = []
        """The extents of tensors, if there was no proof."""
        self.checked: list[Extent] = []
        """What weft's own operations need besides."""
        self.doubts: list[Form] = []
        """What is likely, and would have made an extent simpler or a value known."""
        self._seen: set[Extent] = set()

    def holds(self, extent: Extent) -> bool:
        """Whether it is known that no call makes the extent negative."""
        if never_negative(extent) or isinstance(extent, int):
            return never_negative(extent)
        return follows(extent, frozenset(self.assumed + self.extents))

    def admits(self, sizes: Mapping[str, int]) -> bool:
        """Whether a call may have these values of the dims."""
        return all(never_negative(substituted(each, sizes)) for each in {*self.assumed, *self.extents, *self.checked})

    def assume(self, extent: Extent) -> None:
        """Has the graph refuse the calls that make a form negative."""
        if isinstance(extent, Form) and not self.holds(extent):
            self.assumed.append(extent)

    def add_extent(self, extent: Extent) -> None:
        """Takes note that a tensor has this extent."""
        if extent not in self._seen:
            self._seen.add(extent)
            if isinstance(extent, Form) and not self.holds(extent):
                self.extents.append(extent)

    def doubt(self, likely: Extent) -> None:
        """Takes note of a form that is probably not negative."""
        if isinstance(likely, Form) and likely not in self.doubts and not self.holds(likely):
            self.doubts.append(likely)

    def maximum(self, likely: Extent, other: Extent) -> Extent:
        """The greater of two extents, which is probably the first."""
        if self.holds(likely - other):
            return likely
        if self.holds(other - likely):
            return other
        self.doubt(likely - other)
        return other + positive_part(likely - other)

    def minimum(self, likely: Extent, other: Extent) -> Extent:
        """The lesser of two extents, which is probably the first."""
        return -self.maximum(-likely, -other)
