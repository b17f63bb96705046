"""The palm detector and the landmark network. The constants are those of MediaPipe's graphs."""

import threading
from functools import lru_cache

import cv2
import numpy as np

from gestkit.frontends.hands.geometry import Crop, Hand, plane, upright
from gestkit.frontends.hands.models import litert

PALM_SIDE, HAND_SIDE = 192, 224
ANCHORS = np.concatenate(
    [(np.indices((cells, cells)).T.reshape(-1, 2).repeat(each, 0) + 0.5) / cells for cells, each in ((24, 2), (12, 6))]
)
SAME_PALM = 0.3
"""The intersection over union from which two boxes are one palm."""
DEPTH_SCALE = 0.4
SKIN = (255 * np.linspace(0, 1, 256)[:, None] ** np.array([0.75, 1.1, 1.35])).astype(np.uint8)
"""A warm tone for each level of grey. The networks look for the colour of skin, and lose a grey hand far more often."""


class Network(threading.local):
    """A model with one square picture as input. Each thread that calls it gets an interpreter of its own."""

    def __init__(self, model: bytes, side: int, sizes: list[int]) -> None:
        try:
            self._interpreter = litert().Interpreter(model_content=model, num_threads=1)
            self._interpreter.allocate_tensors()
        except RuntimeError as error:
            raise ValueError(error) from error
        inputs, outputs = self._interpreter.get_input_details(), self._interpreter.get_output_details()
        # MediaPipe too takes outputs by their order, whatever their names.
        if [int(tensor["shape"].prod()) for tensor in inputs + outputs] != [3 * side**2, *sizes]:
            raise ValueError("it is another network")
        self._input, self._outputs = inputs[0]["index"], [tensor["index"] for tensor in outputs]

    def __call__(self, picture: np.ndarray) -> list[np.ndarray]:
        """From 8-bit RGB or grey."""
        picture = SKIN.take(picture, axis=0) if picture.ndim == 2 else picture
        np.multiply(picture, np.float32(1 / 255), out=self._interpreter.tensor(self._input)()[0])
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(index)[0] for index in self._outputs]


class Networks:
    def __init__(self, palm: bytes, landmarks: bytes) -> None:
        self._palm = Network(palm, PALM_SIDE, [18 * len(ANCHORS), len(ANCHORS)])
        self._landmarks = Network(landmarks, HAND_SIDE, [63, 1, 1, 63])

    def palms(self, frame: np.ndarray, view: Crop, threshold: float) -> list[tuple[Crop, float]]:
        """For each palm in `view`, the likeliest first, a crop that holds its whole hand, and its score."""
        boxes, logits = self._palm(view.cut(frame, PALM_SIDE, cv2.BORDER_CONSTANT))
        kept = logits[:, 0] > np.log(threshold / (1 - threshold))
        # The pairs are a box's centre, its size, and seven points, of which the wrist and middle knuckle are 0 and 2.
        pairs = boxes[kept].reshape(-1, 9, 2) / PALM_SIDE
        pairs[:, np.arange(9) != 1] += ANCHORS[kept, None]
        palms = []
        for palm, score in _merged(pairs, 1 / (1 + np.exp(-logits[kept, 0]))):
            centre, wrist, knuckle = view.place(palm[[0, 2, 4]])
            across = view.side * palm[1].max() * upright(wrist, knuckle)
            palms.append((Crop(centre - 0.5j * across, 2.6 * across), score))
        return palms

    def hand(self, frame: np.ndarray, crop: Crop) -> Hand:
        """The hand in `crop`. If there is none, its `presence` is low."""
        points, presence, right, world = self._landmarks(crop.cut(frame, HAND_SIDE))
        points, world = points.reshape(21, 3) / HAND_SIDE, world.reshape(21, 3)
        turned = plane(world) * crop.across / crop.side
        world = np.column_stack([turned.real, turned.imag, world[:, 2]])
        return Hand(crop.place(points), points[:, 2] * crop.side / DEPTH_SCALE, world, presence.item(), right.item())


@lru_cache(maxsize=2)
def load(palm: bytes, landmarks: bytes) -> Networks:
    """The networks, shared by all streams. A ValueError says that these are not the hand models."""
    return Networks(palm, landmarks)


def _merged(pairs: np.ndarray, scores: np.ndarray) -> list[tuple[np.ndarray, float]]:
    """Weighted non-maximum suppression: the mean of each group of overlapping boxes, and its best score."""
    low, high, area = pairs[:, 0] - pairs[:, 1] / 2, pairs[:, 0] + pairs[:, 1] / 2, pairs[:, 1].prod(1)
    merged, left = [], (pairs[:, 1] > 0).all(1)
    while left.any():
        best = np.argmax(scores * left)
        shared = np.maximum(np.minimum(high, high[best]) - np.maximum(low, low[best]), 0).prod(1)
        group = left & (shared > SAME_PALM * (area + area[best] - shared))
        group[best] = True
        merged.append((np.average(pairs[group], 0, scores[group]), float(scores[best])))
        left &= ~group
    return merged
