"""What SATA, EOT and EOF share.

- The result: `modes`, with `loadings`, `observed` (loadings with gaps) and `new_maps`.
- The fit: `covariance`, `rotation`, `base_points` (EOT), `autoencoder` (SATA), `lagged`, and
  `images` (T-mode).
- The test of stability: `stability`, with `refits`, `base_point_refits` and `halves` (T-mode).
- The test of a distant link: `component_links`. The limits of both tests are in `grades`.
"""
