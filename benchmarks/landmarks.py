"""gestkit's hand landmarks against MediaPipe Hands on the same videos: agreement and CPU time."""

import argparse
import pickle
import subprocess
import time
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from gestkit.frontends.hands.models import hand_models
from gestkit.frontends.landmarks import LandmarksFrontEnd
from gestkit.sources import open_source
from gestkit.types import Hints, spread

# Takes a video's frames, and gives its CPU time and each frame's landmarks: x, y, z and then world x, y, z.
PEER = """
import pickle, sys, time
import mediapipe, numpy

shape, pixels = pickle.load(sys.stdin.buffer)
with mediapipe.solutions.hands.Hands(max_num_hands=1) as hands:
    while shape:
        frames = numpy.frombuffer(pixels, numpy.uint8).reshape(shape)
        hands.process(frames[0] * 0)  # Forgets the last video's hand.
        start = time.process_time()
        results = [hands.process(frame) for frame in frames]
        seconds = time.process_time() - start
        found = {
            index: (
                [[a.x, a.y, a.z, b.x, b.y, b.z] for a, b in zip(image[0].landmark, world[0].landmark)],
                result.multi_handedness[0].classification[0].label,
            )
            for index, result in enumerate(results)
            if (image := result.multi_hand_landmarks) and (world := result.multi_hand_world_landmarks)
        }
        pickle.dump((seconds, found), sys.stdout.buffer)
        sys.stdout.flush()
        shape, pixels = pickle.load(sys.stdin.buffer)
"""

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("python", type=Path, help="of an environment with mediapipe==0.10.21")
parser.add_argument("videos", type=Path, help="a folder with MP4 files at any depth")
parser.add_argument("--count", type=int, default=42, help="the most videos to use")
parser.add_argument("--frames", type=int, default=150, help="the most frames to use of each")
arguments = parser.parse_args()
cv2.setNumThreads(1)

frontend = LandmarksFrontEnd(hands=1).with_models(hand_models())
paths = spread(sorted(arguments.videos.rglob("*.mp4")), arguments.count)
if not paths:
    parser.error(f"{arguments.videos} holds no MP4 files")
seconds, counts, found, errors = np.zeros(2), np.zeros(2), np.zeros(2), []
with subprocess.Popen([arguments.python, "-c", PEER], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as peer:
    assert peer.stdin
    assert peer.stdout
    for path in paths:
        source = open_source(path, Hints())
        chunks = list(islice(source.chunks(), arguments.frames))
        push, start = frontend.start(source.signal), time.process_time()
        ours = {index: frame[0] for index, chunk in enumerate(chunks) for frame in push(chunk).frames}
        own_seconds = time.process_time() - start

        video = np.concatenate([chunk.data for chunk in chunks])
        pickle.dump((video.shape, video.tobytes()), peer.stdin)
        peer.stdin.flush()
        peer_seconds, theirs = pickle.load(peer.stdout)

        seconds += own_seconds, peer_seconds
        counts += len(ours), len(chunks)
        found += sum(frame[21, 0] for frame in ours.values()), len(theirs)
        height, width = video.shape[1:3]
        for index in ours.keys() & theirs.keys():
            if ours[index][21, 0]:
                points, label = np.array(theirs[index][0]), theirs[index][1]
                points[:, :3] = (points[:, :3] - [0.5, 0.5, 0]) * [width, height, width] / max(height, width)
                gap, size = ours[index][:21] - points, np.ptp(points[:, :2], axis=0).max()
                image, depth, world = (np.linalg.norm(part, axis=1).mean() for part in np.split(gap, [2, 3], axis=1))
                # MediaPipe names the hands as a mirror would show them.
                errors.append([image / size, depth / size, world, (ours[index][21, 2] > 0.5) == (label == "Left")])
    pickle.dump((None, None), peer.stdin)

image, depth, world, same_side = np.transpose(errors)
same = image < 0.5
milliseconds = 1e3 * seconds / counts
print(f"{len(paths)} videos, {counts[1]:.0f} frames")
for name, share, cost in zip(["gestkit", "MediaPipe"], found / counts, milliseconds, strict=True):
    print(f"{name}: a hand in {share:.1%} of frames, {cost:.1f} ms of CPU a frame")
print(f"CPU at 15 frames a second, as a share of MediaPipe's at 30: {milliseconds[0] / milliseconds[1] / 2:.2f}")
print(f"Both follow the same hand in {same.mean():.1%} of the frames where both have one. In those, median and 90%:")
for name, values in {"x, y in % of the hand": 100 * image, "z in %": 100 * depth, "world in mm": 1e3 * world}.items():
    print(f"  {name}: {np.median(values[same]):.1f}, {np.quantile(values[same], 0.9):.1f}")
print(f"  left or right agrees in {same_side[same].mean():.1%}")
