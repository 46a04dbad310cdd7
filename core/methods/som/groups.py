"""Named groups of clusters: the teleconnections of the paper's Table 1 and Figure 3."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np

from ...errors import TeleconnectError

_FORM = "Write it as ENSO=3,7; NAO=5,10, with semicolons between the groups."


@dataclass(frozen=True, eq=False)
class Groups:
    """`members` flags each group's clusters, (groups, clusters). A cluster is in at most one."""

    names: list[str]
    members: np.ndarray

    @classmethod
    def parse(cls, text: str, count: int) -> Groups:
        """From a user's text, for a SOM of `count` clusters, which are numbered from 1 there.

        >>> groups = Groups.parse("El Niño = 3, 1; NAO=4", 4)
        >>> groups.names, groups.of_clusters.tolist()
        (['El Niño', 'NAO'], [0, -1, 0, 1])
        """
        entries = [entry.strip() for entry in re.split(r"[;\n]", text) if entry.strip()]
        names: list[str] = []
        owners = np.full(count, -1)
        for entry in entries:
            name, _, listed = (part.strip() for part in entry.partition("="))
            words = re.findall(r"[^,\s]+", listed)
            if not (name and words and all(re.fullmatch(r"[0-9]{1,9}", word) for word in words)):
                raise TeleconnectError(
                    f"`groups` has '{entry}', which is not a name and its clusters. {_FORM}"
                )
            if name.casefold() in map(str.casefold, names):
                raise TeleconnectError(f"`groups` has '{name}' twice. List its clusters together.")
            for number in sorted(set(map(int, words))):
                if not 1 <= number <= count:
                    raise TeleconnectError(
                        f"`groups` puts cluster {number} in '{name}', but the SOM has clusters 1 "
                        f"to {count}. Take the numbers from its report."
                    )
                if owners[number - 1] >= 0:
                    raise TeleconnectError(
                        f"`groups` puts cluster {number} in both '{names[owners[number - 1]]}' "
                        f"and '{name}'. Keep it in one."
                    )
                owners[number - 1] = len(names)
            names.append(name)
        return cls(names, owners == np.arange(len(names))[:, None])

    def __len__(self) -> int:
        return len(self.names)

    @property
    def of_clusters(self) -> np.ndarray:
        """(clusters,): each one's group, or -1."""
        return (self.members * np.arange(1, len(self) + 1)[:, None]).sum(axis=0) - 1

    @property
    def listed(self) -> list[str]:
        """Each group's clusters, from 1, as text."""
        return [", ".join(map(str, np.flatnonzero(own) + 1)) for own in self.members]

    def sum(self, values: np.ndarray) -> np.ndarray:
        """(groups,) from (clusters,)."""
        return np.where(self.members, values, 0).sum(axis=1)
