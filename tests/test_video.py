"""Video sources, against files that PyAV writes and decodes."""

import os
import subprocess
import sys
import tracemalloc
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from gestkit.errors import RecordingError
from gestkit.sources import clips_of, is_clutter, is_take, open_source
from gestkit.types import Clip, Hints, Spectrogram, Video

HEIGHT, WIDTH = 32, 48


def gray(count=20):
    """Smooth texture that differs from frame to frame."""
    noise = np.random.default_rng(0).integers(0, 256, (count, HEIGHT, WIDTH), np.uint8)
    return np.stack([cv2.GaussianBlur(frame, (5, 5), 0) for frame in noise])


def gray3(count=20):
    return np.repeat(gray(count)[..., None], 3, 3)


def color(count=20):
    """Texture with a red top left corner."""
    frames = gray3(count)
    frames[:, :16, :16] = (220, 20, 60)
    return frames


def depth(count=20):
    return np.random.default_rng(0).integers(0, 65536, (count, HEIGHT, WIDTH), np.uint16)


def write(path, frames, codec=None, *, pixel_format=None, milliseconds=None, options=None, rotation=0, sound=0):
    """25 frames a second unless `milliseconds` gives the times, with `sound` seconds of silence."""
    given_as = "rgb24" if frames.ndim == 4 else "gray" if frames.dtype == np.uint8 else "gray16le"
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(
            codec or "ffv1",
            rate=25 if milliseconds is None else 1000,
            height=frames.shape[1],
            width=frames.shape[2],
            pix_fmt=pixel_format or ("yuv420p" if codec else given_as.replace("rgb24", "bgr0")),
            thread_count=1,
        )
        if rotation:
            stream.set_display_rotation(rotation)
        audio = container.add_stream("pcm_s16le", rate=8000, layout="mono") if sound else None
        for index, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(pixels, format=given_as)
            frame.pts = 40 * index if milliseconds is None else int(milliseconds[index])
            frame.time_base = Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
        if audio:
            silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000 * sound), np.int16), layout="mono")
            silence.sample_rate, silence.pts = 8000, 0
            container.mux(audio.encode(silence))
    return path


def write_frames(folder, frames, suffix=".png"):
    folder.mkdir(parents=True)
    for index, frame in enumerate(frames):
        path = folder / f"frame{index}{suffix}"
        if suffix in (".npy", ".npz"):
            (np.save if suffix == ".npy" else np.savez)(path, frame)
        else:
            cv2.imwrite(str(path), frame[..., ::-1] if frame.ndim == 3 else frame)
    return folder


def read(recording, **hints):
    """The signal, times and frames, once they have kept the contract of every video source."""
    source = open_source(recording, Hints(**hints))
    signal, chunks = source.signal, list(source.chunks())
    shape = (1, signal.height, signal.width, *[3] * (signal.pixels == "color"))
    assert {chunk.data.shape for chunk in chunks} == {shape}
    assert {chunk.data.dtype != np.uint8 for chunk in chunks} == {signal.measured}
    times = np.array([chunk.time for chunk in chunks])
    assert times[0] == 0
    assert (np.diff(times) > 0).all()
    return signal, times, np.concatenate([chunk.data for chunk in chunks])


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)


def distance(a, b):
    return np.abs(a.astype(float) - b).mean()


# Containers


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.mp4", "libx264"),
        ("a.MOV", "libx264"),
        ("a.avi", "libx264"),
        ("a.avi", "mpeg4"),
        ("a.mkv", "libx264"),
        ("a.webm", "libvpx"),
        ("a.mpg", "mpeg2video"),
        ("a.mts", "libx264"),
        ("a.wmv", "wmv2"),
        ("a.flv", "flv"),
    ],
)
def test_containers_give_every_frame_in_rgb_with_its_time(tmp_path, name, codec):
    signal, times, frames = read(write(tmp_path / name, color(), codec), rate=7)
    assert signal == Video(25, WIDTH, HEIGHT, "color")
    np.testing.assert_allclose(times, np.arange(20) / 25, atol=1e-6)
    assert distance(frames[:, 2:14, 2:14], (220, 20, 60)) < 8


@pytest.mark.parametrize(
    ("name", "codec", "pixel_format"),
    [("a.mkv", "ffv1", "gray16le"), ("a.mov", "png", "gray16be"), ("a.mov", "rawvideo", "gray16be")],
)
@pytest.mark.parametrize("rotation", [0, 90])
def test_depth_video_keeps_all_16_bits(tmp_path, name, codec, pixel_format, rotation):
    signal, times, frames = read(write(tmp_path / name, depth(), codec, pixel_format=pixel_format, rotation=rotation))
    assert signal.pixels == "depth"
    assert_same(frames, np.rot90(depth(), rotation // 90, (1, 2)))
    np.testing.assert_allclose(times, np.arange(20) / 25)


def test_12_bit_video_says_that_it_loses_bits(tmp_path, monkeypatch):
    notes = []
    monkeypatch.setattr("gestkit.progress.log.warning", notes.append)
    _, _, frames = read(write(tmp_path / "a.mkv", depth(), pixel_format="gray12le"))
    assert distance(frames, depth() / 257) < 1
    assert ["12-bit" in note for note in notes] == [True]


@pytest.mark.parametrize("rotation", [90, 180, 270])
def test_rotation_is_applied(tmp_path, rotation):
    path = write(tmp_path / "a.mp4", color(3), "libx264", rotation=rotation)
    assert distance(read(path)[2], np.rot90(color(3), rotation // 90, (1, 2))) < 10


@pytest.mark.parametrize(("name", "codec", "options"), [("a.mp4", "mpeg4", {}), ("a.webm", "libvpx", {"live": "1"})])
def test_variable_rate_keeps_true_times(tmp_path, name, codec, options):
    stamps = np.cumsum(np.random.default_rng(0).integers(20, 80, 40))
    signal, times, _ = read(write(tmp_path / name, color(40), codec, milliseconds=stamps, options=options))
    np.testing.assert_allclose(times, (stamps - stamps[0]) / 1000, atol=1e-6)
    assert signal.rate == pytest.approx(20, rel=0.15)


def test_frames_that_share_a_timestamp_do_not_delay_the_rest(tmp_path):
    stamps = np.array([0, 40, 40, 80, 120, 160])
    times = read(write(tmp_path / "a.mkv", gray(6), milliseconds=stamps))[1]
    np.testing.assert_allclose(times, stamps / 1000, atol=1e-3)


def test_healthy_files_that_overstate_their_frames_are_read(tmp_path):
    long_sound = write(tmp_path / "a.mkv", color(), sound=3)
    trimmed = write(tmp_path / "a.mp4", color(), "libx264", milliseconds=np.arange(-8, 12) * 40)
    for path, count in (long_sound, 20), (trimmed, 12):
        assert cv2.VideoCapture(str(path)).get(cv2.CAP_PROP_FRAME_COUNT) > count
        assert len(read(path)[1]) == count


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "libx264"), ("a.avi", "mpeg4"), ("a.mkv", None)])
def test_data_appended_to_a_healthy_file_is_ignored(tmp_path, name, codec):
    path = write(tmp_path / name, color(), codec)
    path.write_bytes(path.read_bytes() + b"a camera's own trailer" + bytes(2000))
    assert len(read(path)[1]) == 20


FRAGILE = [
    ("a.mp4", "libx264", {}),
    ("a.mp4", "libx264", {"movflags": "faststart"}),
    ("a.mp4", "mpeg4", {"movflags": "faststart"}),
    ("a.avi", "mpeg4", {}),
    ("a.mkv", None, {}),
    ("a.webm", "libvpx", {"live": "1"}),
]


@pytest.mark.parametrize(("name", "codec", "options"), FRAGILE)
@pytest.mark.parametrize("preallocated", [False, True])
def test_a_truncated_video_is_one_error_and_no_noise(tmp_path, capfd, name, codec, options, preallocated):
    path = write(tmp_path / name, color(60), codec, options=options)
    assert len(read(path)[1]) == 60
    data = path.read_bytes()
    kept = data[: len(data) * 2 // 3]
    path.write_bytes(kept.ljust(len(data), b"\0") if preallocated else kept)
    with pytest.raises(RecordingError, match=f"{name}: .*damaged"):
        read(path)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "libx264"), ("a.mkv", None)])
def test_damage_in_the_middle_is_not_taken_for_the_end(tmp_path, name, codec):
    path = write(tmp_path / name, color(60), codec)
    data = bytearray(path.read_bytes())
    data[len(data) // 2 : len(data) // 2 + 2000] = bytes(2000)
    path.write_bytes(data)
    with pytest.raises(RecordingError, match="damaged"):
        read(path)


def test_files_with_no_video_are_refused_in_silence(tmp_path, capfd):
    (tmp_path / "page.mp4").write_text("<html>Not found</html>")
    for path in tmp_path / "page.mp4", write(tmp_path / "none.mkv", color()[:0], sound=1):
        with pytest.raises(RecordingError, match=path.name):
            read(path)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("options", [{}, {"live": "1"}])
def test_one_frame_is_left_for_the_front_end_to_judge(tmp_path, options):
    signal, times, _ = read(write(tmp_path / "a.webm", color(1), "libvpx", options=options))
    assert len(times) == 1
    assert 0 < signal.rate < 100


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse some of these names")
@pytest.mark.parametrize("name", ["take:1.mkv", "100%d %03d.mkv", "geste-é-手.mkv", os.fsdecode(b"\xe9.mkv")])
def test_awkward_names(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "a.mkv", depth(3)).rename(name)
    assert_same(read(Path(name))[2], depth(3))


def test_video_is_streamed_and_can_be_read_twice_at_once(tmp_path):
    frames = np.repeat(gray(4), 100, 0)
    source = open_source(write(tmp_path / "a.avi", frames, "rawvideo", pixel_format="gray"), Hints())
    tracemalloc.start()
    same = sum((a.data == b.data).all() for a, b in zip(source.chunks(), source.chunks(), strict=True))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert same == len(frames)
    assert peak < frames.nbytes / 5


# Pixels


@pytest.mark.parametrize(("codec", "pixel_format"), [("libx264", None), ("mpeg4", None), ("ffv1", "gray")])
@pytest.mark.parametrize("hint", [None, "depth", "ir", "color"])
def test_grey_video_is_what_the_hint_says(tmp_path, codec, pixel_format, hint):
    signal, _, frames = read(write(tmp_path / "a.mkv", gray3(8), codec, pixel_format=pixel_format), pixels=hint)
    assert signal.pixels == (hint or "gray")
    assert frames.dtype == np.uint8
    assert distance(frames, gray3(8) if hint == "color" else gray(8)) < 8


@pytest.mark.parametrize(
    ("name", "lead", "options"), [("a.mp4", 15, {}), ("a.mp4", 400, {}), ("a.mkv", 40, {"live": "1"})]
)
def test_colour_that_begins_black_and_grey_is_colour_whatever_the_hint(tmp_path, name, lead, options):
    frames = np.concatenate([np.zeros((lead, HEIGHT, WIDTH, 3), np.uint8), gray3(5), color(10)])
    for recording in write(tmp_path / name, frames, "mpeg4", options=options), frames:
        assert open_source(recording, Hints(pixels="depth")).signal.pixels == "color"


@pytest.mark.parametrize(
    ("name", "pixels"),
    [
        ("sk_depth.avi", "depth"),
        ("Depth2.avi", "depth"),
        ("colour.avi", "color"),
        ("take-1-RGB.avi", "color"),
        ("infrared.avi", "ir"),
        ("chair.avi", "gray"),
        ("irregular.avi", "gray"),
        ("depth-and-color.avi", "gray"),
        ("depth/take.avi", "gray"),
    ],
)
def test_whole_words_of_its_own_name_outrank_the_hint(tmp_path, name, pixels):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    path = write(tmp_path / name, gray(2))
    assert open_source(path, Hints(pixels="gray")).signal.pixels == pixels


@pytest.mark.parametrize(("hint", "pixels"), [(None, "depth"), ("color", "depth"), ("gray", "depth"), ("ir", "ir")])
def test_16_bits_are_depth_or_infrared(hint, pixels):
    signal, _, frames = read(depth(), pixels=hint)
    assert signal.pixels == pixels
    assert_same(frames, depth())


def test_float_depth_keeps_its_unit_and_has_zero_for_no_reading():
    metres = depth() / 1000
    expected = metres.astype(np.float32)
    metres[3, 0, :4], expected[3, 0, :4] = (np.nan, np.inf, -np.inf, 1e300), 0
    assert_same(read(metres)[2], expected)
    assert_same(read(np.repeat(metres[..., None], 3, 3), pixels="depth")[2], expected)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    count=st.integers(1, 30),
    rate=st.none() | st.floats(1, 240),
    is_color=st.booleans(),
    form=st.sampled_from([("u1", 255), ("i8", 255), ("f4", 1), ("f8", 255), ("f2", 1)]),
    order=st.sampled_from("CF"),
)
def test_a_picture_is_the_same_in_any_number_type(count, rate, is_color, form, order):
    dtype, white = form
    picture = color(count) if is_color else gray3(count)
    signal, times, frames = read((picture / (255 / white)).astype(dtype, order), rate=rate)
    assert signal == Video(rate or 30, WIDTH, HEIGHT, "color" if is_color else "gray")
    np.testing.assert_allclose(times, np.arange(count) / (rate or 30))
    assert_same(frames, picture if is_color else gray(count))


@pytest.mark.parametrize("value", [np.nan, -2])
def test_colour_that_is_not_light_is_refused(value):
    frames = color() / 255
    frames[10, 5, 5] = value
    with pytest.raises(RecordingError, match="negative or non-finite"):
        read(frames)


# Arrays and folders


def test_shape_tells_video_from_other_arrays(tmp_path):
    np.save(tmp_path / "a.npy", depth()[..., None].astype(">u2"))
    assert_same(read(tmp_path / "a.npy")[2], depth())
    assert open_source(color()[0], Hints()).signal == Spectrogram(WIDTH, HEIGHT, 3)
    with pytest.raises(RecordingError, match="frames, height, width, 3"):
        read(color().transpose(0, 3, 1, 2))


@pytest.mark.parametrize(
    ("frames", "suffix"),
    [
        (color(12), ".png"),
        (gray(12), ".png"),
        (depth(12), ".png"),
        (depth(12)[:, :8, :8], ".npy"),
        (depth(12).astype(np.float32), ".npz"),
    ],
)
def test_a_folder_is_read_in_natural_order_without_its_notes(tmp_path, frames, suffix):
    folder = write_frames(tmp_path / "take", frames, suffix)
    for name in "Thumbs.db", f"._frame0{suffix}", "notes.txt", "preview.jpg", "timestamps.npy":
        (folder / name).write_text("not a frame")
    signal, times, found = read(folder, rate=10)
    assert_same(found, frames)
    assert (signal.rate, times[-1], read(folder)[0].rate) == (10, 1.1, 30)


def test_jpeg_frames_in_a_named_folder(tmp_path):
    signal, _, frames = read(write_frames(tmp_path / "ir", gray3(5), ".jpg"))
    assert signal.pixels == "ir"
    assert distance(frames, gray(5)) < 2


@pytest.mark.parametrize("odd", [depth(1)[0, :-1], gray(1)[0]])
def test_a_frame_unlike_the_first_is_named(tmp_path, odd):
    folder = write_frames(tmp_path / "take", [*depth(29), odd, *depth(10)])
    with pytest.raises(RecordingError, match=r"frame29.png: is uint\d+ shaped .* but frame0.png"):
        read(folder)


@pytest.mark.parametrize("suffix", [".png", ".bmp", ".npy", ".npz"])
@pytest.mark.parametrize("kept", [0, 200])
def test_a_truncated_frame_is_named(tmp_path, capfd, suffix, kept):
    folder = write_frames(tmp_path / "take", gray(3), suffix)
    os.truncate(folder / f"frame1{suffix}", kept)
    with pytest.raises(RecordingError, match=f"frame1{suffix}: is truncated"):
        read(folder)
    assert capfd.readouterr() == ("", "")


class Trap:
    def __reduce__(self):
        return pytest.fail, ("unpickled",)


@pytest.mark.parametrize("suffix", [".npy", ".npz"])
def test_frames_are_never_unpickled(tmp_path, suffix):
    with pytest.raises(RecordingError, match="not a NumPy array of numbers"):
        read(write_frames(tmp_path / "take", [np.full((9, 9), Trap())], suffix))


def test_an_archive_of_several_arrays_is_refused(tmp_path):
    np.savez(tmp_path / "0.npz", depth=depth()[0], ir=depth()[1])
    with pytest.raises(RecordingError, match="holds 2 arrays"):
        read(tmp_path)


# Takes


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return folder


def test_a_folder_of_modalities_gives_a_clip_for_each(tmp_path):
    streams = "radar.wav", "sk_depth.mkv", "colour.mp4", "ir/1.png"
    touch(tmp_path, *streams, "._colour.mp4", "notes.txt", "preview.jpg", "meta/camera.json")
    assert is_take(tmp_path)
    assert clips_of(tmp_path, Hints(rate=9)) == (
        Clip(tmp_path / "colour.mp4", hints=Hints(rate=9, pixels="color")),
        Clip(tmp_path / "ir", hints=Hints(rate=9, pixels="ir")),
        Clip(tmp_path / "radar.wav", hints=Hints(rate=9)),
        Clip(tmp_path / "sk_depth.mkv", hints=Hints(rate=9, pixels="depth")),
    )
    with pytest.raises(RecordingError, match="a recording for each modality"):
        read(tmp_path)


@pytest.mark.parametrize("names", [("1.png", "2.png", "notes.txt"), ("depth_1.png", "depth_2.png"), ("a.jpg", "b.jpg")])
def test_a_folder_of_frames_is_one_clip(tmp_path, names):
    folder = touch(tmp_path / "take", *names)
    assert is_take(folder)
    assert clips_of(folder, Hints()) == (Clip(folder),)


@pytest.mark.parametrize(
    "names",
    [
        (),
        ("notes.txt", ".hidden.png"),
        ("1.wav", "2.wav"),
        ("1.mp4", "1.jpg", "2.mp4", "2.jpg"),
        ("depth-1.mkv", "depth-2.mkv"),
        ("depth.mkv", "other.mkv"),
        ("depth/1.mkv", "color/1.mp4"),
        ("take-1/1.png", "take-2/1.png", "photo.jpg"),
    ],
)
def test_other_folders_are_not_takes(tmp_path, names):
    assert not is_take(touch(tmp_path, *names))
    with pytest.raises(RecordingError, match="not a recording or a folder of frames"):
        read(tmp_path)


@pytest.mark.parametrize("take", [np.ones(500, np.complex64), np.ones((500, 2)), depth(), color()])
def test_a_folder_of_whole_arrays_is_several_takes(tmp_path, take):
    folder = write_frames(tmp_path / "person", [take, take], ".npy")
    assert not is_take(folder)
    assert all(map(is_take, folder.iterdir()))


def test_clutter():
    assert all(is_clutter(Path("a", name)) for name in (".DS_Store", "._a.mp4", "Thumbs.db", "Desktop.ini", "__MACOSX"))
    assert not any(is_clutter(Path(".hidden", name)) for name in ("a.mp4", "thumbs-up"))


def test_radar_does_not_import_opencv(tmp_path):
    soundfile.write(tmp_path / "radar.wav", np.zeros((100, 2)), 1000)
    code = (
        "import sys, pathlib; from gestkit.sources import *; from gestkit.types import Hints\n"
        "[clip] = clips_of(pathlib.Path(sys.argv[1]), Hints())\n"
        "list(open_source(clip.path, clip.hints).chunks()); print('cv2' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code, tmp_path], text=True).strip() == "False"


def test_ffmpeg_is_quiet_though_other_code_used_it_first(tmp_path):
    (tmp_path / "a.mp4").write_text("not a video")
    code = "import sys, gestkit.sources, cv2; cv2.VideoCapture(sys.argv[1], cv2.CAP_FFMPEG)"
    environment = {name: value for name, value in os.environ.items() if not name.startswith("OPENCV")}
    result = subprocess.run([sys.executable, "-c", code, tmp_path / "a.mp4"], env=environment, capture_output=True)
    assert result.returncode == 0
    assert b"moov atom" not in result.stdout + result.stderr


# Real files


@pytest.mark.realdata
@pytest.mark.parametrize(
    ("name", "pixels", "turns"),
    [
        ("depth-hands/test/swipe-down/p05-f1-1.mkv", "depth", 0),
        ("colour-phone/test/fan-up/p4-1.mp4", "color", 0),
        ("files/phone-rotated-variable-rate.mp4", "color", -1),
    ],
)
def test_real_videos_match_pyav(realdata, name, pixels, turns):
    signal, times, frames = read(realdata / name)
    with av.open(str(realdata / name)) as container:
        decoded = list(container.decode(video=0))
    assert signal.pixels == pixels
    np.testing.assert_allclose(times, [frame.time for frame in decoded], atol=1e-6)
    last = decoded[-1].to_ndarray(format="rgb24" if pixels == "color" else "gray16le")
    assert distance(frames[-1], np.rot90(last, turns)) <= (2 if pixels == "color" else 0)


@pytest.mark.realdata
def test_real_depth_frames(realdata):
    folder = realdata / "files/depth-frames"
    signal, _, frames = read(folder)
    assert signal == Video(30, 640, 480, "depth", measured=True)
    assert_same(frames, np.stack([cv2.imread(str(folder / f"{n}.png"), -1) for n in range(30, 171, 20)]))
