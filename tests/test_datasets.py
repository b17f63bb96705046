import json
import os
import unicodedata
from pathlib import Path

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from gestkit import datasets, frontends, simulator
from gestkit.datasets import cells, examples, manifest, splits
from gestkit.datasets.cutting import cut
from gestkit.datasets.examples import Example
from gestkit.datasets.store import store
from gestkit.errors import DatasetError, GestkitError
from gestkit.sources import open_source
from gestkit.types import Clip, Features, Fingerprint, Hints, Seen, Take

CLEAN = "path,label,person,start,end\ntap/1.wav,tap,Zoë,0.5,1.25\nwave/é.wav,wave,p2,,\n"


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("x")
    return root


def rows(root):
    takes = datasets.load(root)
    return [(t.path.relative_to(root).as_posix(), t.label, t.person, t.clips[0].start, t.clips[0].end) for t in takes]


def test_folders_are_labels_and_nothing_is_left_out_in_silence(tmp_path, notes):
    touch(
        tmp_path, "tap/10.wav", "tap/2.WAV", "tap/.DS_Store", "tap/._2.wav", "tap/notes.doc", "Idle/a/1.wav", "lost.wav"
    )
    assert [row[:2] for row in rows(tmp_path)] == [
        ("Idle/a/1.wav", "idle"),
        ("tap/2.WAV", "tap"),
        ("tap/10.wav", "tap"),
    ]
    assert "notes.doc" in notes.text
    assert "lost.wav" in notes.text


def test_a_plot_beside_its_recording_is_not_the_take(tmp_path, notes):
    touch(tmp_path, "tap/1.png", "tap/2.wav", "tap/2.png", "tap/@eaDir/2.wav/x.jpg", "$RECYCLE.BIN/1.wav")
    np.savetxt(tmp_path / "tap/1.csv", np.random.default_rng(0).normal(size=(50, 2)))
    assert [row[0] for row in rows(tmp_path)] == ["tap/1.csv", "tap/2.wav"]
    assert "1.png" in notes.text


def test_folders_named_for_splits_are_not_labels(tmp_path):
    touch(tmp_path, "train/tap/1.png", "train/wave/1.png", "Test/tap/2.png")
    assert {(take.split, take.label) for take in datasets.load(tmp_path)} == {
        ("train", "tap"),
        ("train", "wave"),
        ("test", "tap"),
    }


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace(",", ";").replace("0.5", "0,5").replace("1.25", "1,25").encode("cp1252"),
        CLEAN.replace("\n", "\r\n\r\n").replace("/", "\\").encode(),
        ("My takes, day 2\n,,\n" + CLEAN.replace("path,label,person,start", "Path, LABEL ,Person,Start (s)")).encode(),
        CLEAN.rstrip().encode(),
        ("sep=;\n" + CLEAN.replace(",", ";").replace("end\n", "end\n-;-;-;s;[s]\n") + ";;;;\n").encode(),
        CLEAN.replace("start,end", "start_s,End [seconds]").replace(",,", ",NA,nan").encode(),
        CLEAN.replace("end\n", "end,start_frame,End (ms)\n").replace("1.25\n", "1.25,15,1250\n").encode(),
        CLEAN.replace("end\n", "end\n,,,-,-\n").encode(),
        CLEAN.replace("0.5,1.25", "0.5 s,0:00:01.25").encode(),
        CLEAN.replace("0.5,1.25", '"0,5","1,250"').encode(),
        CLEAN.replace("tap/1.wav", "Tap\\1.WAV").replace("wave/é", "./WAVE/É").encode(),
        unicodedata.normalize("NFD", CLEAN).encode(),
        CLEAN.replace("\nwave", "\n\ufeffpath,label,person,start,end\nwave").encode("utf-8-sig"),
    ],
)
def test_a_manifest_as_people_save_it(tmp_path, content):
    (touch(tmp_path, "tap/1.wav", "wave/é.wav") / "Manifest.csv").write_bytes(content)
    assert rows(tmp_path) == [("tap/1.wav", "tap", "Zoë", 0.5, 1.25), ("wave/é.wav", "wave", "p2", 0, np.inf)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("file,class\ntap/1.wav,tap\n", "no header"),
        ("path,label\ntap/1.wav,\n", "line 2: has no label"),
        ("path,label,start,end\ntap/1.wav,tap,2,1\n", "starts at 2 s and ends at 1 s"),
        ("path,label,start,end\ntap/1.wav,tap,soon,1\n", "start is 'soon'"),
        ("path,label,start,end\ntap/1.wav,tap,0,5,1,5\n", "more values"),
        ("path,label,start,end\ntap/1.wav,ta", "cut off"),
        ("path,label,split\ntap/1.wav,tap,tset\n", "split is 'tset'"),
        ('path,label\ntap/1.wav,"tap\ntap/1.wav,tap\n', "label holds a line break"),
        ("path,label,start (ms)\ntap/1.wav,tap,500\n", "gives its start in 'ms'"),
        ("path,label,end\n,,frames\ntap/1.wav,tap,50\n", "gives its end in 'frames'"),
        ('path,label,rate\ntap/1.wav,tap,"48,000"\n', "line 2: its rate is '48,000'. Write 48000 or 48,"),
        ("path;label;end;rate\ntap/1.wav;tap;1,5;2.000\n", "Write 2000 or 2,"),
        ("path,label,start,end\ntap/1.wav,tap,n/a,2\n", "its start is 'n/a'"),
        ("path,label\n" + "x" * 300 + ",tap\n", "cannot be read"),
        ("path,label\n", "lists no takes"),
        ("path,label\ntap/1.wav,tap\ntap/2.wav,tap\n", "1 of its 2 recordings are missing.*--partial"),
    ],
)
def test_a_bad_manifest_is_explained(tmp_path, text, cause):
    (touch(tmp_path, "tap/1.wav") / "manifest.csv").write_text(text)
    with pytest.raises(DatasetError, match=cause):
        datasets.load(tmp_path)


@pytest.mark.parametrize(
    ("row", "warning"),
    [
        ("path,label,Subject\ntap/1.wav,tap,ann\n", "'subject' is not read. If it is the person"),
        ("path,label,start_time\ntap/1.wav,tap,2\n", "'start_time' is not read"),
        ("path,label\ntap/1.wav,tap\ntap/1.wav,ta", "may be cut off, as its label 'ta' is the start of 'tap'"),
    ],
)
def test_a_manifest_that_may_not_say_what_was_meant_is_warned_of(tmp_path, notes, row, warning):
    (touch(tmp_path, "tap/1.wav") / "manifest.csv").write_text(row)
    datasets.load(tmp_path)
    assert warning in notes.text


def test_whole_paths_from_another_machine_are_found_only_below_the_same_folder(tmp_path):
    root = touch(tmp_path / "data", "tap/1.wav", "tap/2.wav")
    (root / "manifest.csv").write_text("path,label\nC:\\Users\\Zoe\\Data\\tap\\1.wav,tap\n/old/data/tap/2.wav,tap\n")
    assert [row[0] for row in rows(root)] == ["tap/1.wav", "tap/2.wav"]
    (root / "manifest.csv").write_text("path,label\nC:\\other\\tap\\1.wav,tap\n")
    with pytest.raises(DatasetError, match="missing"):
        rows(root)


@given(st.integers(0, 10**9), st.sampled_from([".", ",", ",.", ".,", "\xa0,", "'."]))
def test_a_number_in_any_locale_keeps_its_value(hundredths, marks):
    text = f"{hundredths / 100:,.2f}".translate(str.maketrans({",": marks[:-1], ".": marks[-1]}))
    assert cells.number(text, "s", set()) == hundredths / 100


PIECES = [*',;\t|"\n\r\\/.:#-e \0\ufeff', "..", "path", "label", "end", "(s)", "rate", "1", "000", "inf", "é", "tap"]


@settings(max_examples=150)
@given(
    st.lists(st.tuples(st.integers(0, len(CLEAN)), st.integers(0, 4), st.sampled_from(PIECES)), max_size=5),
    st.sampled_from(["utf-8", "utf-16", "utf-16-le", "mac-roman"]),
    st.none() | st.integers(0, 120),
)
def test_a_mangled_manifest_gives_sound_takes_or_one_clear_error(tmp_path_factory, edits, encoding, length):
    root, text = touch(tmp_path_factory.getbasetemp() / "mangled", "tap/1.wav", "wave/é.wav"), CLEAN
    for start, size, piece in edits:
        text = text[:start] + piece + text[start + size :]
    (root / "manifest.csv").write_bytes(text.encode(encoding, "ignore")[:length])
    try:
        clips = [clip for take in datasets.load(root) for clip in take.clips]
    except GestkitError as error:
        clips = error.subject.startswith(str(root))
    assert clips is True or all(clip.path.exists() and 0 <= clip.start < clip.end for clip in clips)


def test_notes_and_sidecars_are_no_takes_though_tables_of_samples_are(tmp_path):
    touch(tmp_path, "tap/Thumbs.db", "tap/._1.CSV", "__MACOSX/tap/1.wav", "README.txt")
    np.savetxt(tmp_path / "tap/1.CSV", np.random.default_rng(0).normal(size=(500, 2)), delimiter=",")
    (tmp_path / "tap/notes.txt").write_text("Recorded on 3 May, at 20 cm.\nTake 2 was bad\n")
    (tmp_path / "tap/people.csv").write_text("name,age\nann,31\nbo,45\n")
    (tmp_path / "tap/loop").symlink_to(tmp_path)
    assert [row[:2] for row in rows(tmp_path)] == [("tap/1.CSV", "tap")]
    assert not any(map(manifest.is_manifest, (tmp_path / "tap").iterdir()))


def test_a_table_with_the_name_of_a_video_is_no_take(tmp_path, notes):
    touch(tmp_path, "tap/1.mp4")
    np.savetxt(tmp_path / "tap/1.csv", np.random.default_rng(0).normal(size=(500, 2)), delimiter=",")
    assert [row[0] for row in rows(tmp_path)] == ["tap/1.mp4"]
    assert "1.csv" in notes.text


def test_labels_from_folders_are_composed_and_printable(tmp_path):
    touch(tmp_path, "train/" + unicodedata.normalize("NFD", "poussée/1.wav"), "test/Poussée/1.wav")
    assert {take.label for take in datasets.load(tmp_path)} == {"Poussée"}
    assert {take.label for take in datasets.load(tmp_path / "train")} == {"poussée"}
    with pytest.raises(DatasetError, match="is not UTF-8"):
        datasets.load(touch(tmp_path, os.fsdecode(b"pouss\xe9e/1.wav")))


def sigmf(path, *notes):
    path.parent.mkdir(exist_ok=True)
    np.random.default_rng(0).normal(size=8000).astype("<f4").tofile(path.with_suffix(".sigmf-data"))
    keys = "core:sample_start", "core:sample_count", "core:label"
    meta = {
        "global": {"core:datatype": "cf32_le", "core:sample_rate": 1000, "core:version": "1.0.0"},
        "captures": [{"core:sample_start": 0}],
        "annotations": [dict(zip(keys, note, strict=False)) for note in notes],
    }
    path.write_text(json.dumps(meta))
    return path


def test_sigmf_annotations_label_a_recording_alone_or_in_any_folder(tmp_path, notes):
    def spans(root):
        return [(take.label, take.split, take.clips[0].start, take.clips[0].end) for take in datasets.load(root)]

    labelled = (500, 1000, "tap"), (1600, 100), (2000, 1500, "wave")
    assert spans(sigmf(tmp_path / "a.sigmf-meta", *labelled)) == [("tap", None, 0.5, 1.5), ("wave", None, 2, 3.5)]
    sigmf(tmp_path / "monday/b.sigmf-meta", (0, 1000, "TAP"))
    sigmf(tmp_path / "push/c.sigmf-meta")
    sigmf(tmp_path / "test/d.sigmf-meta", (1000, 1000, "wave"))
    assert spans(tmp_path)[2:] == [("tap", None, 0, 1), ("push", None, 0, np.inf), ("wave", "test", 1, 2)]
    assert not notes.text

    for name in "e", "f":
        sigmf(tmp_path / f"{name}.sigmf-meta").write_text("{")
    errors = []
    assert len(datasets.listed(tmp_path, Hints(), errors.append)) == 5
    assert [Path(error.subject).stem for error in errors] == ["e", "f"]
    with pytest.raises(GestkitError, match=r"e\.sigmf-meta"):
        datasets.load(tmp_path)


def test_unlisted_and_missing_takes_are_reported(tmp_path, notes):
    touch(tmp_path, "tap/1.png", "tap/3.png", "tap/4.png")
    (tmp_path / "manifest.csv").write_text("path,label\ntap/1.png,tap\ntap/2.png,tap\ntap/4.png,TAP\n")
    assert [take.label for take in datasets.load(tmp_path, partial=True)] == ["tap", "tap"]
    assert f"does not list them: {tmp_path / 'tap/3.png'}\n" in notes.text
    assert "leaves 2 of 3 takes" in notes.text


@pytest.mark.parametrize("label", ["double-push-pull", "single-swipe", "single-slide", "double-thumbs-up"])
def test_a_long_recording_is_cut_into_its_takes_and_pauses(tmp_path, label):
    script = simulator.scenes(simulator.Person.draw(1), np.random.default_rng(0), [label])
    scenes = [next(script) for _ in range(17)]
    (tmp_path / label).mkdir()
    soundfile.write(path := tmp_path / label / "long.wav", np.concatenate([s.samples for s in scenes]).view("f"), 2000)
    fronts = frontends.fit([[open_source(path, Hints())]])
    read = list(examples.read(datasets.load(tmp_path), fronts))
    truth = [(scene.start, scene.end) for scene in scenes if scene.label]
    np.testing.assert_allclose(
        [(e.take.clips[0].start, e.take.clips[0].end) for e in read if not e.pause], truth, atol=0.3
    )
    pauses = [example.take.clips[0] for example in read if example.label == "idle"]
    assert len(pauses) == 9
    assert not any(start + 0.1 < pause.end and pause.start < end - 0.1 for pause in pauses for start, end in truth)

    for kept, fresh in zip(store(iter(read), tmp_path / "store"), read, strict=True):
        np.testing.assert_array_equal(kept.features["radar"].frames, fresh.features["radar"].frames)


def test_utf_8_is_not_taken_for_windows_1252_because_of_its_symbols(tmp_path):
    (path := tmp_path / "manifest.csv").write_text("path,label\n" + "".join(f"{n},∞\n" for n in range(40)), "utf_8")
    assert {row.label for row in manifest.read(path)} == {"∞"}


def test_fidgeting_does_not_hide_the_gestures_that_it_joins():
    decibels = np.zeros(3000)
    decibels[:250] = decibels[1540:1800] = 17  # The hand arrives, and later fidgets.
    for start in 100, *range(600, 3000, 300):
        decibels[start : start + 40] = 30
    found = cut(Features(np.arange(3000) / 100, decibels, 10 ** (decibels / 10)))
    np.testing.assert_allclose(np.mean(found.takes, 1), np.arange(6.2, 30, 3), atol=0.05)
    assert len(found.odd) == 1


def test_a_pose_held_again_and_again_is_not_trained_as_idle(tmp_path):
    heights = np.concatenate(
        [np.tile(np.interp(np.arange(60), [0, 18, 24, 52, 58], [0, 0, 40, 40, 0]), 4), np.zeros(20)]
    )
    (tmp_path / "thumb").mkdir()
    np.save(
        tmp_path / "thumb/long.npy", np.uint8(200 * (np.arange(48)[:, None] < heights[:, None, None]) * np.ones(64))
    )
    takes = datasets.load(tmp_path, Hints(rate=10))
    read = list(examples.read(takes, frontends.fit([[open_source(takes[0].path, Hints(rate=10))]])))
    assert [e.features["ir"].frames[-1].mean() > 100 for e in read] == [e.label == "thumb" for e in read]
    assert [e.label for e in read] == ["thumb"] * 4 + ["idle"] * 5


def test_times_in_milliseconds_are_refused_and_a_repeated_row_counts_once(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.random.default_rng(0).normal(0, 0.1, (3000, 2)), 1000)
    (tmp_path / "manifest.csv").write_text("path,label,start,end\n" + "a.wav,tap,0,2300\n" * 2)
    (take,) = datasets.load(tmp_path)
    with pytest.raises(DatasetError, match=r"past the end.*in seconds"):
        list(examples.read([take], frontends.fit([[open_source(take.path, Hints())]])))


def example(label, name, person=None, start=0.0, end=np.inf, digest=None, split=None):
    take = Take(Path(label, name), label, (Clip(Path(label, name), start, end),), person, split)
    return Example(take, {}, (Fingerprint(digest or f"{label}/{name}", start, end),))


def test_whole_people_are_held_out():
    division = splits.divide([example(label, f"{i}", f"p{i % 6}") for label in "ab" for i in range(30)], 0.15, 0)
    (person,) = {e.take.person for e in division.validation}
    assert person not in {e.take.person for e in division.train}
    assert division.held_out == f"whole people ({person})"


def test_without_people_the_last_recordings_are_held_out():
    division = splits.divide([example(label, f"{i}") for label in "ab" for i in sorted(range(1, 21), key=str)], 0.15, 0)
    assert {e.take.path.name for e in division.validation} == {"18", "19", "20"}
    assert division.held_out.startswith("whole recordings")


def test_with_one_recording_a_label_its_last_block_is_held_out():
    division = splits.divide([example(label, "long", "me", i, i + 1) for label in "ab" for i in range(20)], 0.15, 0)
    assert {e.take.clips[0].start for e in division.validation} == {17, 18, 19}
    assert division.held_out.startswith("contiguous blocks")


def test_a_marked_validation_split_is_used():
    takes = [example(label, f"{i}", split="validation" if i == 1 else "train") for label in "ab" for i in range(9)]
    assert {e.take.path.name for e in splits.divide(takes, 0.15, 0).validation} == {"1"}


@given(
    st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from([None, "p", "q", "r"]), st.integers(0, 25)), min_size=2)
)
def test_every_take_is_used_once_and_duplicates_never_straddle(drawn):
    takes = [example(label, f"{i}", person, digest=f"#{content}") for i, (label, person, content) in enumerate(drawn)]
    division = splits.divide(takes, 0.3, 0)
    assert sorted(e.take.path for e in division.train + division.validation) == sorted(e.take.path for e in takes)
    assert {e.label for e in division.train} == {e.label for e in takes}
    trained = Seen(mark for e in division.train for mark in e.fingerprints)
    assert not any(trained.any(e.fingerprints) for e in division.validation)


def test_a_copy_saved_in_another_format_is_a_duplicate(tmp_path):
    samples = np.random.default_rng(0).integers(-9999, 9999, (900, 2), np.int16)
    for name, data in [("1.wav", samples), ("2.flac", samples), ("3.wav", samples[::-1])]:
        soundfile.write(touch(tmp_path, f"tap/{name}") / "tap" / name, data, 1000)
    first, second, third = examples.fingerprints(datasets.load(tmp_path))
    assert first == second != third
