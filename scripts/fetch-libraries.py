#!/usr/bin/env python3
"""Gets Apple-compiled Metal libraries out of the packages pinned in tests/libraries.toml, and prints their paths.

They are kept in $AIRLIFT_LIBRARIES, or else in ~/.cache/airlift/libraries. Nothing from a package is run.
"""

import argparse
import fcntl
import hashlib
import io
import os
import re
import subprocess
import sys
import tarfile
import tempfile
import tomllib
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

PINS = Path(__file__).resolve().parent.parent / "tests/libraries.toml"
HEADER = re.compile(rb"MTLB\x01[\x00\x80]\x02\x00.{8}(.{8})", re.DOTALL)
HEADER_SIZE = 88


@dataclass
class Pin:
    package: str
    version: str
    sha256: str
    files: str
    wheel: str | None = None


def download(pin: Pin, folder: Path) -> bytes:
    if pin.wheel:
        platform = ["--platform", pin.wheel, "--python-version", "3.12", "--only-binary", ":all:"]
        pip = [sys.executable, "-m", "pip", "download", "--no-deps", "--dest", str(folder), *platform]
        subprocess.run([*pip, f"{pin.package}=={pin.version}"], check=True, stdout=sys.stderr)
        candidates = folder.glob("*.whl")
    else:
        # Describing a crate makes cargo fetch it, without its dependencies.
        info = ["cargo", "info", "--quiet", f"{pin.package}@{pin.version}"]
        subprocess.run(info, check=True, cwd=folder, stdout=subprocess.DEVNULL)
        cargo_home = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
        candidates = cargo_home.glob(f"registry/cache/*/{pin.package}-{pin.version}.crate")
    archive = next(candidates).read_bytes()
    if (found := hashlib.sha256(archive).hexdigest()) != pin.sha256:
        sys.exit(f"{pin.package} {pin.version} has the SHA-256 {found}, which is not the pinned one")
    return archive


def files_in(archive: bytes, pattern: str) -> Iterator[tuple[str, bytes]]:
    """The files whose names match, in a zip or a tar, and in the tars within it."""
    wanted = re.compile(rf"{pattern}|\.tar\.gz$").search
    if archive.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(archive)) as wheel:
            found = [(name, wheel.read(name)) for name in wheel.namelist() if wanted(name)]
    else:
        with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
            regular = (item for item in tar if item.isfile() and wanted(item.name))
            found = [(item.name, file.read()) for item in regular if (file := tar.extractfile(item))]
    for name, content in found:
        if name.endswith(".tar.gz"):
            yield from files_in(content, pattern)
        else:
            yield name, content


def libraries_in(name: str, content: bytes) -> Iterator[bytes]:
    """A library is a file of its own, data in an executable, or an array in a C header."""
    if name.endswith(".h"):
        content = bytes.fromhex("".join(re.findall(r"\b0x(\w\w)\b", content.decode())))
    for header in HEADER.finditer(content):
        size = int.from_bytes(header[1], "little")
        if HEADER_SIZE <= size <= len(content) - header.start():
            yield content[header.start() : header.start() + size]


def fetch(pin: Pin, destination: Path) -> None:
    with tempfile.TemporaryDirectory(dir=destination.parent) as work:
        unpacked = Path(work, "libraries")
        unpacked.mkdir()
        seen: set[bytes] = set()
        for name, content in files_in(download(pin, Path(work)), pin.files):
            path = PurePosixPath(name)
            for number, library in enumerate(libraries_in(name, content)):
                if library not in seen:
                    seen.add(library)
                    (unpacked / f"{path.parent.name}-{path.stem}.{number}.metallib").write_bytes(library)
        unpacked.rename(destination)


def libraries_of(name: str, pin: Pin) -> list[Path]:
    cache = Path(os.environ.get("AIRLIFT_LIBRARIES") or Path.home() / ".cache/airlift/libraries").absolute()
    cache.mkdir(parents=True, exist_ok=True)
    folder = cache / f"{pin.package}-{pin.version}"
    # Tests ask from several processes at once.
    with (cache / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            fetch(pin, folder)
    return sorted(folder.iterdir())


def first_with(function: str, libraries: list[Path]) -> Path:
    name = function.encode() + b"\0"
    field = b"NAME" + len(name).to_bytes(2, "little") + name
    for library in libraries:
        if field in library.read_bytes():
            return library
    sys.exit(f"no library has the function {function}")


def main() -> None:
    pins = {name: Pin(**fields) for name, fields in tomllib.loads(PINS.read_text()).items()}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(pins)}; default: all")
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--with", dest="function", help="print only the first library that has this function")
    output.add_argument("--archive", action="store_true", help="write the package itself to stdout")
    arguments = parser.parse_args()
    names: list[str] = arguments.names or list(pins)
    if unknown := set(names) - set(pins):
        parser.error(f"nothing is pinned as {', '.join(sorted(unknown))}")

    if arguments.archive:
        if len(names) != 1:
            parser.error("--archive takes one name")
        with tempfile.TemporaryDirectory() as work:
            sys.stdout.buffer.write(download(pins[names[0]], Path(work)))
        return
    libraries = [library for name in names for library in libraries_of(name, pins[name])]
    if arguments.function:
        libraries = [first_with(arguments.function, libraries)]
    print(*libraries, sep="\n")


if __name__ == "__main__":
    main()
