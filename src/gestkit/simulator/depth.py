"""A small pinhole depth camera at the origin, which sees the hand as overlapping spheres before a wall."""

import numpy as np

from gestkit.simulator.hand import DIGITS, ELBOW, WRIST, Motion

DEPTH_RATE = 15
WIDTH, HEIGHT = 64, 48
FOCAL_PIXELS = 52.0

_WALL_METRES = 1.2
_NOISE_FRACTION = 0.003
_HOLE_FRACTION = 0.01

# Each bone is a row of spheres: (from joint, to joint, radius in metres, spheres).
_BONES = [
    (ELBOW, WRIST, 0.028, 10),
    *((WRIST, knuckle, 0.014, 5) for knuckle in DIGITS[:, 0]),
    *((joint - 1, joint, 0.009, 3) for joint in DIGITS[:, 1:].flat),
]
_FROM, _TO, _RADII, _ALONG = map(
    np.array,
    zip(*((a, b, radius, (i + 1) / count) for a, b, radius, count in _BONES for i in range(count)), strict=True),
)


def render(centres: np.ndarray, radii: np.ndarray) -> np.ndarray:
    """The z in metres of the nearest surface at each pixel, float32 (frames, HEIGHT, WIDTH), infinite where none.

    `centres`, (frames, spheres, 3), and `radii`, (spheres,), are in metres, for spheres well in front of the camera.
    Columns run towards +x, and rows towards -y.
    """
    image = np.full((len(centres), HEIGHT, WIDTH), np.inf, np.float32)
    # Spheres of one size share a patch size, so that a fingertip does not cost as many rays as the forearm.
    for radius in np.unique(radii).tolist():
        _draw(image, centres[:, radii == radius].astype(np.float32), radius)
    return image


def _draw(image: np.ndarray, centres: np.ndarray, radius: float) -> None:
    """Cast rays through a square patch of pixels around each sphere, and keep the hits that are nearest."""
    x, y, z = np.moveaxis(centres, -1, 0)[..., None, None]
    squared_range = x * x + y * y + z * z
    # Perspective stretches a sphere that is off the axis by range / z.
    reach = round(float(np.max(FOCAL_PIXELS * radius * np.sqrt(squared_range) / (z * (z - radius)))))
    patch = np.arange(-reach, reach + 1, dtype=np.float32)
    mid_column, mid_row = (WIDTH - 1) / 2, (HEIGHT - 1) / 2
    columns = np.clip(np.rint(mid_column + FOCAL_PIXELS * x / z) + patch, 0, WIDTH - 1)
    rows = np.clip(np.rint(mid_row - FOCAL_PIXELS * y / z) + patch[:, None], 0, HEIGHT - 1)
    # The ray t * (u, v, 1) meets the sphere where a t^2 - 2 b t + c = 0.
    u, v = (columns - mid_column) / FOCAL_PIXELS, (mid_row - rows) / FOCAL_PIXELS
    a, b = u * u + (v * v + 1), u * x + (v * y + z)
    discriminant = b * b - a * (squared_range - radius**2)
    hit = discriminant >= 0
    frames = np.arange(len(image))[:, None, None, None]
    pixels = (frames * HEIGHT + rows.astype(int)) * WIDTH + columns.astype(int)
    np.minimum.at(image.reshape(-1), pixels[hit], (b[hit] - np.sqrt(discriminant[hit])) / a[hit])


def record_depth(motion: Motion, rng: np.random.Generator, *, rate: float = DEPTH_RATE) -> np.ndarray:
    """What the camera sees of `motion`, `rate` frames a second from time zero.

    The result is uint16 (frames, HEIGHT, WIDTH) in millimetres, with 0 for no reading.
    """
    joints = motion.joints(rate)
    centres = joints[:, _FROM] + _ALONG[:, None] * (joints[:, _TO] - joints[:, _FROM])
    metres = np.minimum(render(centres, _RADII * motion.person.size), _WALL_METRES)
    metres *= 1 + _NOISE_FRACTION * rng.standard_normal(metres.shape, np.float32)
    metres[rng.random(metres.shape, np.float32) < _HOLE_FRACTION] = 0
    return np.rint(1000 * metres).astype(np.uint16)
