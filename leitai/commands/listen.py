"""`leitai listen`: a blind listening page for several systems' outputs, and the key that `leitai mos` reads."""

import random
import secrets
import sys
from argparse import Namespace
from collections import defaultdict
from pathlib import Path

import numpy as np

from leitai.audio import find_audio
from leitai.commands.apply import printable
from leitai.errors import UserError, some_of
from leitai.files import write_json
from leitai.report.media import Sound
from leitai.report.page import write_page
from leitai.runtime.frontend import fitted
from leitai.separation.folders import is_mixture, is_reference, source_number

LISTENING_FORMAT_VERSION = 1
PAGE_FILE, KEY_FILE = "listen.html", "key.json"
MOST_SAMPLES = 110_000_000  # a page of 300 MB
LEVEL_DB, HIGHEST_PEAK = -26, 0.99  # the level of ITU-T P.808
Items = dict[str, dict[str, Path]]  # by item, then by clip. Only a mixture has several clips: its sources


def make_test(options: Namespace) -> int:
    if taken := [name for name in (PAGE_FILE, KEY_FILE) if (options.out / name).exists()]:
        raise UserError(f"{options.out / taken[0]} exists, and ratings may depend on it. Choose another --out.")
    if options.items < 1:
        raise UserError("--items must be at least 1")
    systems = dict(system for name, folder in _named(options.systems).items() for system in _systems_in(name, folder))
    shared = sorted(set.intersection(*map(set, systems.values())))
    if not shared:
        examples = "; ".join(f"{name} has {some_of(items, 2)}" for name, items in systems.items())
        raise UserError(f"the folders share no file name: {examples}")
    if others := sorted(set().union(*systems.values()) - set(shared)):
        print(
            f"note: {len(others)} item(s) are not in every folder, and are left out: {some_of(others, 3)}",
            file=sys.stderr,
        )
    chosen = random.Random(options.seed).sample(shared, min(options.items, len(shared)))

    key, sounds = {}, {}
    for item in chosen:
        own = {(name, clip): Sound.of_file(f) for name, items in systems.items() for clip, f in items[item].items()}
        for (name, clip), sound in zip(own, _alike(list(own.values())), strict=True):
            token = secrets.token_hex(8)
            key[token], sounds[token] = {"system": name, "item": printable(item), "file": printable(clip)}, sound
        if sum(len(sound.samples) for sound in sounds.values()) > MOST_SAMPLES:
            raise UserError("the page would be over 300 MB, too much for a browser and a listener. Lower --items.")
    test = secrets.token_hex(8)
    write_page(
        options.out / PAGE_FILE,
        "listen.html",
        "listen.js",
        title="Listening test · 听音测试",
        test=test,
        format_version=LISTENING_FORMAT_VERSION,
        sounds=dict(sorted(sounds.items())),
    )
    write_json(options.out / KEY_FILE, {"test": test, "clips": key}, LISTENING_FORMAT_VERSION)
    print(
        f"{len(key)} clips, {sum(sound.seconds for sound in sounds.values()) / 60:.0f} minutes: {some_of(systems, 9)}"
    )
    print(
        f"Give listeners {options.out / PAGE_FILE}, and keep {KEY_FILE} from them. `leitai mos` reads what they save."
    )
    return 0


def _named(typed: list[str]) -> dict[str, Path]:
    """Without `NAME=`, a system is named by as much of its path as tells it from the others."""
    pairs = [("", word) if Path(word).exists() or "=" not in word else word.split("=", 1) for word in typed]
    folders = [Path(folder).expanduser().resolve() for _, folder in pairs]
    if absent := [folder for folder in folders if not folder.is_dir()]:
        raise UserError(f"{absent[0]} is not a folder. Name one folder of audio for each system.")
    for depth in range(1, max(len(folder.parts) for folder in folders) + 1):
        names = [name or "/".join(folder.parts[-depth:]) for (name, _), folder in zip(pairs, folders, strict=True)]
        if len(set(names)) == len(names):
            return dict(zip(map(printable, names), folders, strict=True))
    raise UserError("two systems have the same name or folder. Name each as NAME=FOLDER.")


def _systems_in(name: str, folder: Path) -> list[tuple[str, Items]]:
    """A folder of mixtures with their true sources is two."""
    if not (files := find_audio(folder)):
        raise UserError(f"{folder} holds no audio files")
    sources = [file for file in files if source_number(file) is not None]
    if not any(map(is_reference, sources)):
        return [(name, _items(files, folder))]
    mixtures = list(filter(is_mixture, files))
    return [(f"{name}, true sources", _items(sources, folder)), (f"{name}, mixture", _items(mixtures, folder))]


def _items(files: list[Path], folder: Path) -> Items:
    """Systems give a mixture's sources in any order, so all of them are rated."""
    items: Items = defaultdict(dict)
    for file in files:
        name, of_mixture = file.relative_to(folder).with_suffix(""), is_mixture(file) or source_number(file) is not None
        if (other := items[str(name.parent if of_mixture else name)].setdefault(str(name), file)) != file:
            raise UserError(f"{other} and {file} differ only in their suffix. Keep one.")
    return items


def _alike(sounds: list[Sound]) -> list[Sound]:
    """Of one rate, length and loudness, so that none of those gives a system away or flatters it."""
    rate = max(sound.rate for sound in sounds)
    rows = [sound.at(rate).samples for sound in sounds]
    levelled = [row * (10 ** (LEVEL_DB / 20) / max(float(row.std()), 1e-4)) for row in rows]
    gain = min(HIGHEST_PEAK / max(float(np.abs(row).max(initial=1e-6)) for row in levelled), 1)
    return [Sound(fitted(gain * row, max(map(len, rows))), rate) for row in levelled]
