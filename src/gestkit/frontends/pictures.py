"""One video frame to the image of each modality. Images are uint8 (height, width, channels)."""

import cv2
import numpy as np

from gestkit.frontends.tracking import Box

DEPTH_SPAN = 0.4
"""Metres from black to white."""
FLOW_SCALE = 0.25
"""The speed, in image widths a second, that fills half of the range."""


def thinned(frame: np.ndarray, least: int) -> np.ndarray:
    """Every so many pixels of a frame, leaving at least `least` along its longer side, so that 4K stays cheap."""
    step = max(max(frame.shape) // least, 1)
    return frame[::step, ::step]


def metres(depth: np.ndarray, unit: float) -> np.ndarray:
    """Depth in metres, or in steps of `unit` metres, as metres. Nothing is 20 steps near, and no hand 20 m far."""
    depth = np.maximum(depth, 0, dtype=np.float32)
    return depth * np.float32(unit) if 2 * np.count_nonzero(depth > 20) > np.count_nonzero(depth) else depth


def brightness(frame: np.ndarray) -> np.ndarray:
    """Infrared of any range as 8 bits, scaled by this frame's own highlights."""
    white = np.quantile(frame[::4, ::4], 0.995)
    return cv2.convertScaleAbs(frame, alpha=255 / white if white > 0 else 0)


def around(frame: np.ndarray, box: Box) -> tuple[np.ndarray, Box]:
    """The part of `frame` that a view of `box` needs, and the box within it."""
    left, top = max(int(box.x - box.width / 2) - 2, 0), max(int(box.y - box.height / 2) - 2, 0)
    part = frame[top : int(box.y + box.height / 2) + 4, left : int(box.x + box.width / 2) + 4]
    return part, Box(box.x - left, box.y - top, box.width, box.height, box.distance)


def view(frame: np.ndarray, box: Box, size: tuple[int, int]) -> np.ndarray:
    """What `box` holds, at `size` (height, width). Beyond the frame is 0."""
    height, width = size
    scale = box.width / width
    shrink = 1 if scale < 1.5 else min(round(scale), *frame.shape[:2])
    if shrink > 1:  # Averaged, since sampling alone would alias.
        rows, columns = frame.shape[0] // shrink, frame.shape[1] // shrink
        frame = cv2.resize(frame[: rows * shrink, : columns * shrink], (columns, rows), interpolation=cv2.INTER_AREA)
    left, top = box.x - box.width / 2 + scale / 2, box.y - box.height / 2 + scale / 2
    matrix = np.array([[scale, 0, left - shrink / 2], [0, scale, top - shrink / 2]]) / shrink
    return np.atleast_3d(cv2.warpAffine(frame, matrix, (width, height), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP))


def depth_view(depth: np.ndarray, box: Box, size: tuple[int, int]) -> np.ndarray:
    """Like `view`, but holes stay 0 and never blend into their neighbours. Metres become nearer is brighter."""
    valid = (depth > 0).astype(np.float32)
    if depth.dtype == np.uint8:
        level = depth.astype(np.float32)
    else:
        level = np.clip((box.distance - depth) * (255 / DEPTH_SPAN) + 160, 24, 255) * valid
    total, weight = cv2.split(view(cv2.merge([level, valid]), box, size))
    return np.where(weight > 0.5, total / np.maximum(weight, 0.5) + 0.5, 0).astype(np.uint8)[..., None]


def normals(depth: np.ndarray) -> np.ndarray:
    """The unit vector of (-dz/dx, -dz/dy, 1) with 128 for zero, which is its value in a hole."""
    z = np.where(depth[..., 0] > 0, -depth[..., 0].astype(np.float32), np.nan)
    down, across = np.nan_to_num(np.gradient(z))  # The rim of a hole is no slope.
    vectors = np.stack([-across, -down, np.ones_like(z)], axis=-1)
    vectors *= (depth > 0) / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.rint(128 + 127 * vectors).astype(np.uint8)


def flow(before: np.ndarray, after: np.ndarray, elapsed: float) -> np.ndarray:
    """Farnebäck's flow (right, down) between grey images, as speed with 128 for rest. Fast motion is compressed."""
    window = max(before.shape[1] // 16, 7)
    shift = cv2.calcOpticalFlowFarneback(before, after, np.empty(0, np.float32), 0.5, 3, window, 3, 5, 1.1, 0)
    speed = shift / (before.shape[1] * elapsed)
    return np.rint(128 + 127 * speed / (FLOW_SCALE + np.linalg.norm(speed, axis=-1, keepdims=True))).astype(np.uint8)


def gray(image: np.ndarray) -> np.ndarray:
    """(height, width, 1 or 3) as (height, width)."""
    return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) if image.shape[2] == 3 else image[..., 0]


def change(before: np.ndarray, after: np.ndarray) -> float:
    """The mean difference between grey images, in levels, beyond what sensor noise and flickering holes make."""
    return cv2.mean(cv2.subtract(cv2.medianBlur(cv2.absdiff(before, after), 3), 4.0))[0]  # type: ignore[call-overload]
