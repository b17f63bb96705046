"""Public data sets, on tiny stand-ins in their real layouts."""

import shutil
from collections import Counter
from itertools import product

import av
import cv2
import numpy as np
import pytest

from gestkit.datasets.layouts import find
from gestkit.errors import DatasetError
from gestkit.sources import open_source

TRAIN, TEST = (f"nvgesture_{split}_correct_cvpr2016_v2.lst" for split in ("train", "test"))
LINE = (
    "path:./Video_data/class_{0:02}/{1} depth:sk_depth:10:20 color:sk_color:0:20 duo_left:duo_left:12:40 label:{0} \n"
)


def frames_of(clip):
    """A clip's pixels, and the chunks within its span by their place in the file."""
    source = open_source(clip.path, clip.hints)
    chunks = enumerate(source.chunks())
    return source.signal.pixels, {index: chunk.data for index, chunk in chunks if clip.start <= chunk.time < clip.end}


@pytest.fixture
def nvgesture(tmp_path):
    (tmp_path / TRAIN).write_text(LINE.format(1, "subject3_r0") + LINE.format(25, "subject12_r1") + "\n")
    (tmp_path / TEST).write_text(LINE.format(10, "subject5_r0"), newline="\r\n")
    return tmp_path


@pytest.fixture
def briareo(tmp_path):
    sessions = "train/001", "train/010", "validation/002", "test/003"
    for session, gesture, repetition in product(sessions, ("g00", "g11", "g12_test"), ("00", "01")):
        place = f"{session}/{gesture}/{repetition}"
        folders = [tmp_path / path for path in (f"rgb/{place}/rgb", f"tof/{place}/tof/depth", f"tof/{place}/tof/ir")]
        for folder in [*folders, tmp_path / "leap_motion" / place]:
            folder.mkdir(parents=True)
        for index in range(2):
            cv2.imwrite(str(folders[0] / f"{index:03}_rgb.png"), np.full((12, 16, 3), 9, np.uint8))
            np.savez(folders[1] / f"{index:03}_z.npz", np.full((12, 16), 0.5))
            cv2.imwrite(str(folders[2] / f"{index:03}_ir.png"), np.full((12, 16), 900, np.uint16))
    return tmp_path


def test_other_folders_are_in_no_layout(tmp_path):
    for folder in "rgb/train/wave/take-1/frames", "tof", "Video_data":
        (tmp_path / folder).mkdir(parents=True)
    assert find(tmp_path) is None


def test_nvgesture_lists_every_take_though_no_video_is_there(nvgesture):
    takes = find(nvgesture)
    assert [(take.label, take.person, take.split) for take in takes] == [
        ("hand-left", "subject3", "train"),
        ("ok", "subject12", "train"),
        ("beckon", "subject5", "test"),
    ]
    folder = nvgesture / "Video_data/class_01/subject3_r0"
    assert [clip.path for clip in takes[0].clips] == [folder / f"{n}.avi" for n in ("sk_color", "sk_depth", "duo_left")]


def test_nvgesture_spans_hold_exactly_the_listed_frames(nvgesture):
    take = find(nvgesture)[0]
    take.path.mkdir(parents=True)
    for clip, rate in zip(take.clips, (30, 30, 35), strict=True):
        with av.open(str(clip.path), "w") as container:
            stream = container.add_stream("libx264", rate=rate, width=16, height=16)
            for level in range(40):
                container.mux(stream.encode(av.VideoFrame.from_ndarray(np.full((16, 16), level, np.uint8), "gray")))
            container.mux(stream.encode())
    found = {pixels: list(frames) for pixels, frames in map(frames_of, take.clips)}
    assert found == {"color": [*range(20)], "depth": [*range(10, 20)], "ir": [*range(12, 40)]}


@pytest.mark.parametrize("line", [LINE.format(26, "s_r0"), LINE.format(0, "s_r0"), LINE.format(1, "s_r0")[:55], "<p>"])
def test_a_damaged_nvgesture_list_names_its_line(nvgesture, line):
    (nvgesture / TEST).write_text(LINE.format(1, "subject5_r0") + line)
    with pytest.raises(DatasetError, match=f"{TEST}: line 2"):
        find(nvgesture)


def test_briareo_has_its_own_splits_and_leaves_out_g12(briareo):
    takes = find(briareo)
    sessions = ("train", "001"), ("train", "010"), ("validation", "002"), ("test", "003")
    expected = {(*session, label): 2 for session in sessions for label in ("fist", "anticlockwise")}
    assert Counter((take.split, take.person, take.label) for take in takes) == expected
    found = {pixels: (len(frames), frames[0].max()) for pixels, frames in map(frames_of, takes[0].clips)}
    assert found == {"color": (2, 9), "depth": (2, 0.5), "ir": (2, 900)}


def test_briareo_lists_the_clips_that_a_partial_download_lacks(briareo):
    whole = {take.clips for take in find(briareo)}
    for folder in "rgb", "tof/test", "leap_motion/train":
        shutil.rmtree(briareo / folder)
    assert {take.clips for take in find(briareo)} == whole


@pytest.mark.realdata
def test_real_nvgesture(realdata):
    takes = find(realdata / "nvgesture")
    assert Counter(take.split for take in takes) == {"train": 1050, "test": 482}
    assert len({take.label for take in takes}) == 25
    take = next(take for take in takes if all(clip.path.exists() for clip in take.clips))
    found = {pixels: list(frames) for pixels, frames in map(frames_of, take.clips)}
    assert found == {"color": [*range(160, 240)], "depth": [*range(160, 240)], "ir": [*range(188, 281)]}
