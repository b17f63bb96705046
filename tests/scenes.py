"""Made-up video: discs in front of a pinhole camera, and drawn hands."""

import cv2
import numpy as np

SHAPE = 96, 128
FOCAL = 0.75 * max(SHAPE)


def depth(*things, wall=0.0, shape=SHAPE):
    """Millimetres, of discs given as x, y, distance and perhaps radius, in metres."""
    frame, focal = np.full(shape, round(1000 * wall), np.uint16), 0.75 * max(shape)
    for x, y, z, radius in sorted(((*thing, 0.07)[:4] for thing in things), key=lambda thing: -thing[2]):
        centre = round(16 * (shape[1] / 2 + focal * x / z)), round(16 * (shape[0] / 2 + focal * y / z))
        cv2.circle(frame, centre, round(16 * focal * radius / z), round(1000 * z), -1, shift=4)
    return frame


def film(path, *others, **scene):
    """A hand on `path`, beside `others` that are each a path or one place."""
    tracks = [np.broadcast_to(track, (len(path), np.shape(track)[-1])) for track in (path, *others)]
    return np.stack([depth(*things, **scene) for things in zip(*tracks, strict=True)])


def line(start, end, frames=12):
    return np.linspace(start, end, frames)


def lit(video):
    """Depth with no wall as grey video of bright things in a mottled room."""
    room = cv2.GaussianBlur(np.random.default_rng(0).integers(30, 130, video.shape[1:], np.uint8), (0, 0), 1.5)
    return np.where(video > 0, 210, room).astype(np.uint8)


def silhouette(video):
    return (video > 0).astype(np.uint8) * 255


def save(folder, takes):
    """A data set of arrays, from each label's videos."""
    for label, videos in takes.items():
        (folder / label).mkdir(parents=True)
        for number, video in enumerate(videos):
            np.save(folder / label / f"{number}.npy", video)
    return folder


# An open hand with its wrist at 0 and its fingers up, as x + iy.
FINGERS = [
    [-0.2 - 0.12j, -0.38 - 0.3j, -0.5 - 0.47j, -0.62 - 0.58j],
    [-0.21 - 0.64j, -0.28 - 0.9j, -0.32 - 1.06j, -0.35 - 1.2j],
    [-0.04 - 0.67j, -0.05 - 0.96j, -0.055 - 1.14j, -0.06 - 1.3j],
    [0.11 - 0.63j, 0.16 - 0.9j, 0.19 - 1.07j, 0.21 - 1.21j],
    [0.24 - 0.55j, 0.35 - 0.75j, 0.41 - 0.88j, 0.46 - 1j],
]
JOINTS = np.append(0, FINGERS)


def draw(*hands, shape=(240, 320), joints=JOINTS):
    """A picture of hands, each a wrist and a complex size, whose angle turns the hand."""
    picture = np.full((*shape, 3), (70, 90, 110), np.uint8)
    for wrist, size in hands:
        places = wrist + size * np.append(joints, 0.5j)
        xy, mask = np.rint([places.real, places.imag]).T.astype(int), np.zeros(shape, np.uint8)
        cv2.fillConvexPoly(mask, cv2.convexHull(xy[[0, 1, 2, 5, 9, 13, 17]]), 255)
        cv2.polylines(mask, [xy[[0, *range(k, k + 4)]] for k in range(1, 21, 4)], False, 255, round(0.13 * abs(size)))
        cv2.line(mask, xy[0], xy[21], 255, round(0.36 * abs(size)))
        shade = 0.6 + 0.4 * np.minimum(cv2.distanceTransform(mask, cv2.DIST_L2, 3) / (0.07 * abs(size)), 1)
        picture[mask > 0] = shade[mask > 0, None] * [230, 175, 150]
    return cv2.GaussianBlur(picture, (3, 3), 0)


def waving(wrist, size, index):
    return wrist, size * np.exp(0.25j * np.sin(index))
