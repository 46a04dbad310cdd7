"""Merging the units of a trained SOM into clusters (the paper's section 2.3)."""

from __future__ import annotations

import numpy as np

_WEIGHT_DECIMALS = 9  # clusters whose weights agree to this many count as equally frequent


def merge_tree(prototypes: np.ndarray, has_hits: np.ndarray, method: str) -> np.ndarray:
    """The hierarchical clustering of the units, as scipy's linkage matrix.

    Unlike in the paper, a unit with no hits first takes the place of the nearest that has some.
    Such units only bridge the gaps between patterns. Left there, they form clusters of their own
    and force real patterns to merge.

    prototypes: (units, dimensions), in the embedding.
    has_hits: (units,), flags those that are some base point's best match.
    method: scipy's name of the linkage.
    """
    from scipy.cluster.hierarchy import linkage
    from scipy.spatial.distance import cdist

    nearest = cdist(prototypes[~has_hits], prototypes[has_hits]).argmin(axis=1)
    moved = prototypes.copy()
    moved[~has_hits] = prototypes[has_hits][nearest]
    return linkage(moved, method)


def cut_tree(tree: np.ndarray, count: int, unit_weights: np.ndarray) -> np.ndarray:
    """Each unit's cluster, with exactly `count` clusters even where merges tie.

    The clusters are numbered from 0 by falling weight, and then by their first unit.

    unit_weights: (units,), the total weight of each unit's base points.
    """
    unit_count = len(unit_weights)
    nodes = np.arange(unit_count)
    merged_pairs = tree[: unit_count - count, :2]
    for merge, pair in enumerate(merged_pairs):
        nodes[np.isin(nodes, pair)] = unit_count + merge  # as scipy numbers the new node
    _, first_units, clusters = np.unique(nodes, return_index=True, return_inverse=True)
    cluster_weights = np.bincount(clusters, unit_weights).round(_WEIGHT_DECIMALS)
    heaviest_first = np.lexsort((first_units, -cluster_weights))
    ranks = np.argsort(heaviest_first)
    return ranks[clusters]
