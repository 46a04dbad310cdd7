"""How far apart colours look, with full colour vision and with each kind of dichromacy."""

import numpy as np

# On linear red, green and blue, at full severity (Machado, Oliveira and Fernandes, 2009).
VISIONS = {
    "full": np.eye(3),
    "protanopia": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deuteranopia": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritanopia": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}
_TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])


def _cielab(colour, vision):
    encoded = np.array(list(bytes.fromhex(colour[-6:]))) / 255
    linear = np.where(encoded > 0.04045, ((encoded + 0.055) / 1.055) ** 2.4, encoded / 12.92)
    seen = np.clip(np.array(VISIONS[vision]) @ linear, 0, 1)
    relative = _TO_XYZ @ seen / _TO_XYZ.sum(axis=1)
    x, y, z = np.where(relative > 0.008856, np.cbrt(relative), 7.787 * relative + 16 / 116)
    return np.array([116 * y - 16, 500 * (x - y), 200 * (y - z)])


def least_distance(first, second):
    """The CIE76 distance for the vision that finds it least. About 2.3 is just noticeable."""
    return min(np.linalg.norm(_cielab(first, v) - _cielab(second, v)) for v in VISIONS)
