"""Named groups of clusters: the teleconnections of the paper's Table 1 and Figure 3."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np

from ...errors import TeleconnectError

_FORM = "Write it as ENSO=3,7; NAO=5,10, with semicolons between the groups."
_NO_GROUP = -1


@dataclass(frozen=True, eq=False)
class Groups:
    """Sets of clusters that a user has named. A cluster is in at most one.

    members: (groups, clusters), flags each group's clusters.
    """

    names: list[str]
    members: np.ndarray

    @classmethod
    def parse(cls, text: str, count: int) -> Groups:
        """Read a user's text, for a SOM of `count` clusters, which the text numbers from 1.

        >>> groups = Groups.parse("El Niño = 3, 1; NAO=4", 4)
        >>> groups.names, groups.members.astype(int).tolist()
        (['El Niño', 'NAO'], [[1, 0, 1, 0], [0, 0, 0, 1]])
        """
        names: list[str] = []
        cluster_groups = np.full(count, _NO_GROUP)
        for entry in re.split(r"[;\n]", text):
            if not entry.strip():
                continue
            name, numbers = _parse_entry(entry.strip())
            if name.casefold() in map(str.casefold, names):
                raise TeleconnectError(f"`groups` has '{name}' twice. List its clusters together.")
            for number in numbers:
                if not 1 <= number <= count:
                    raise TeleconnectError(
                        f"`groups` puts cluster {number} in '{name}', but the SOM has clusters 1 "
                        f"to {count}. Take the numbers from its report."
                    )
                earlier_group = cluster_groups[number - 1]
                if earlier_group != _NO_GROUP:
                    raise TeleconnectError(
                        f"`groups` puts cluster {number} in both '{names[earlier_group]}' "
                        f"and '{name}'. Keep it in one."
                    )
                cluster_groups[number - 1] = len(names)
            names.append(name)
        members = cluster_groups == np.arange(len(names))[:, None]
        return cls(names, members)

    def __len__(self) -> int:
        return len(self.names)

    @property
    def cluster_groups(self) -> np.ndarray:
        """The group of each cluster, (clusters,), counted from 0; -1 for a cluster in none."""
        cluster_groups = np.full(self.members.shape[1], _NO_GROUP)
        groups, clusters = np.nonzero(self.members)
        cluster_groups[clusters] = groups
        return cluster_groups

    @property
    def cluster_lists(self) -> list[str]:
        """Each group's clusters as text for a reader, numbered from 1."""
        texts = []
        for flags in self.members:
            numbers = np.flatnonzero(flags) + 1
            texts.append(", ".join(map(str, numbers)))
        return texts

    def sum(self, values: np.ndarray) -> np.ndarray:
        """The sum of `values`, (clusters,), over each group's clusters."""
        return np.where(self.members, values, 0).sum(axis=1)


def _parse_entry(entry: str) -> tuple[str, list[int]]:
    """The name in an entry such as 'ENSO=3,7', and its distinct cluster numbers, rising."""
    name, _, cluster_list = entry.partition("=")
    name = name.strip()
    words = re.findall(r"[^,\s]+", cluster_list)
    all_numbers = all(re.fullmatch(r"[0-9]{1,9}", word) for word in words)
    if not (name and words and all_numbers):
        raise TeleconnectError(
            f"`groups` has '{entry}', which is not a name and its clusters. {_FORM}"
        )
    return name, sorted(set(map(int, words)))
