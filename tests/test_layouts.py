"""Public data sets, on tiny stand-ins in their real layouts."""

import json
import shutil
from collections import Counter
from itertools import product

import av
import cv2
import h5py
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gestkit
from gestkit import datasets
from gestkit.datasets.layouts import find
from gestkit.errors import DatasetError, GestkitError, RecordingError
from gestkit.evaluation.events import Gesture, Watched, score
from gestkit.sources import open_source
from gestkit.types import Event, Hints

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


def soli_take(path, speed, frames=40, seed=0):
    """An echo that moves through range in the Doppler bin `speed` from the middle."""
    maps, rng = np.zeros((4, frames, 32, 32), np.float32), np.random.default_rng(seed)
    maps[:, range(frames), rng.integers(8, 12) - speed * np.arange(frames) // frames, 16 + speed] = 1
    path.parent.mkdir(exist_ok=True)
    with h5py.File(path, "w") as file:
        for index, channel in enumerate(maps):
            file[f"ch{index}"] = channel.reshape(frames, 1024)
        file["label"] = np.full((frames, 1), int(path.name.partition("_")[0]), np.int32)
    return path


@pytest.fixture
def soli(tmp_path):
    for seed, (gesture, session, instance) in enumerate(product((6, 7, 11), (0, 2, 13), range(4))):
        path = tmp_path / f"dsp/{gesture}_{session}_{instance}.h5"
        soli_take(path, {6: 5, 7: -5, 11: 0}[gesture], 30 + seed, seed)
    (tmp_path / "dsp/._6_0_0.h5").write_text("x")
    return tmp_path


def with_half(root):
    names = [f"{gesture}_{session}_{{}}" for gesture in (6, 7) for session in (2, 13)]
    halves = {"train": (0, 2, 3), "eval": (1,)}
    lists = {key: [name.format(i) for name in names for i in half] for key, half in halves.items()}
    (root / "file_half.json").write_text(json.dumps(lists))
    return root


def test_a_soli_take_is_an_image_of_doppler_and_range_against_time(tmp_path):
    (chunk,) = open_source(soli_take(tmp_path / "6_2_0.h5", 5), Hints()).chunks()
    doppler, distance, _ = chunk.data[::-1].argmax(0).T
    with h5py.File(tmp_path / "6_2_0.h5") as file:
        assert (32 * distance + doppler).tolist() == file["ch0"][()].argmax(1).tolist()


@pytest.mark.parametrize(("shape", "cause"), [((3, 1024), r"\[3, 40\] frames"), ((10**9, 1024), "up to 10,000")])
def test_a_soli_take_with_an_odd_channel_is_refused(tmp_path, shape, cause):
    with h5py.File(path := soli_take(tmp_path / "6_2_0.h5", 5), "a") as file:
        del file["ch1"]
        file.create_dataset("ch1", shape, "f4", chunks=(1, 1024))
    with pytest.raises(RecordingError, match=cause):
        open_source(path, Hints())


def test_soli_knows_its_people_and_takes_its_published_split(soli):
    takes = datasets.load(soli)
    assert Counter(take.person for take in takes) == {"user-13": 24, "user-2": 12}
    assert Counter((take.label, take.split) for take in takes) == {(n, None): 12 for n in ("push", "pull", "idle")}
    takes = datasets.load(with_half(soli))
    assert len(takes) == 16
    assert {take.path.stem for take in takes if take.split == "test"} == {"6_2_1", "6_13_1", "7_2_1", "7_13_1"}
    (soli / "manifest.csv").write_text("path,label\ndsp/6_0_0.h5,mine\n")
    assert [take.label for take in datasets.load(soli)] == ["mine"]


def test_soli_trains_and_predicts(soli):
    model = gestkit.train(with_half(soli), soli / "soli.gest", epochs=80, validation=0)
    scores = gestkit.evaluate(model, soli)
    assert (scores.n, scores.accuracy) == (4, 1)
    assert model.predict(soli / "dsp/7_0_0.h5").label == "pull"


IPN = {
    "Annot_TrainList.txt": "{0},D0X,1,1,17,17\r\n{0},G05,8,18,30,13\r\n{0},D0X,1,31,32,2\r\n".format("1CM1_4_R_#229"),
    "Annot_TestList.txt": "4CM11_7_L_#35,B0A,2,1,20,20\n4CM11_7_L_#35,G11,14,21,32,12,\n",
}


@pytest.fixture
def ipn(tmp_path):
    (tmp_path / "annotations").mkdir()
    for name, text in IPN.items():
        (tmp_path / "annotations" / name).write_bytes(text.encode())
        (folder := tmp_path / "frames" / (video := text.partition(",")[0])).mkdir(parents=True)
        for number in range(1, 33):
            cv2.imwrite(str(folder / f"{video}_{number:06}.jpg"), np.full((24, 32, 3), 5 * number, np.uint8))
    return tmp_path


def test_ipn_takes_hold_exactly_the_listed_frames_whatever_rate_is_given(ipn):
    found = []
    for take in datasets.load(ipn, Hints(rate=12)):
        numbers = [round(frame.mean() / 5) for frame in frames_of(take.clips[0])[1].values()]
        found.append((take.label, take.person, take.split, numbers))
    assert found == [
        ("idle", "1CM1_4", "train", [*range(1, 18)]),
        ("throw-left", "1CM1_4", "train", [*range(18, 31)]),
        ("point-one-finger", "4CM11_7", "test", [*range(1, 21)]),
        ("zoom-out", "4CM11_7", "test", [*range(21, 33)]),
    ]


def test_levenshtein_accuracy_is_ipns_mean_over_videos_weighted_by_their_gestures():
    videos = [("kitten", "sitting", 3), ("flaw", "lawn", 2), ("ab", "", 2)]
    watched = [
        Watched([Gesture(x, i, i + 1) for i, x in enumerate(done)], [Event(x, 0, 0, 0, 1) for x in fired], 9)
        for done, fired, _ in videos
    ]
    each, weights = zip(*((1 - edits / len(done), len(done)) for done, _, edits in videos), strict=True)
    assert score(watched).levenshtein == pytest.approx(np.average(each, weights=weights))


LISTS = {**IPN, TRAIN: LINE.format(1, "subject3_r0"), "file_half.json": '{"train": ["6_2_0"], "eval": ["7_2_1"]}'}


@settings(max_examples=200)
@given(
    st.sampled_from(sorted(LISTS)),
    st.integers(0, 110),
    st.integers(0, 9),
    st.binary(max_size=3) | st.sampled_from([b"-", b"9" * 400, b",", b":", b"\n", b"[" * 9999, b"null", b"12"]),
)
def test_a_mangled_list_gives_sound_takes_or_an_error_that_names_it(tmp_path_factory, name, start, size, piece):
    (root := tmp_path_factory.getbasetemp() / f"mangled-{name}").mkdir(exist_ok=True)
    text = LISTS[name].encode()
    (root / name).write_bytes(text[:start] + piece + text[start + size :])
    if name.endswith("json"):
        (root / "6_2_0.h5").touch()
    try:
        outcome = all(0 <= clip.start < clip.end for take in find(root) or () for clip in take.clips)
    except GestkitError as error:
        outcome = error.subject == str(root / name)
    assert outcome


@pytest.mark.realdata
def test_real_soli(realdata):
    (chunk,) = open_source(realdata / "files/soli-0_0_0.h5", Hints()).chunks()
    assert chunk.data.shape == (32, 68, 3)
    assert chunk.data[::-1, :, 0].sum(1).argmax() == 16, "a hand that stays in place is in the middle Doppler bin"


@pytest.mark.realdata
def test_real_nvgesture(realdata):
    takes = find(realdata / "nvgesture")
    assert Counter(take.split for take in takes) == {"train": 1050, "test": 482}
    assert len({take.label for take in takes}) == 25
    take = next(take for take in takes if all(clip.path.exists() for clip in take.clips))
    found = {pixels: list(frames) for pixels, frames in map(frames_of, take.clips)}
    assert found == {"color": [*range(160, 240)], "depth": [*range(160, 240)], "ir": [*range(188, 281)]}
