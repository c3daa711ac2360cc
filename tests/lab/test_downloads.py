"""Small files in the official formats, served from this machine. No test knows a way to a real address."""

import gzip
import hashlib
import io
import pickle
import socket
import struct
import tarfile
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
import scipy.io
import torch
from PIL import Image
from torchvision import datasets, transforms

from uqbook.lab.datasets import official
from uqbook.lab.datasets.downloads import download
from uqbook.lab.datasets.images import Split
from uqbook.lab.datasets.layouts import OFFICIAL
from uqbook.lab.engine.jobs import Workspace

REAL = official.SOURCES


def md5(content):
    return hashlib.md5(content).hexdigest()


def pixels(*shape):
    return np.random.default_rng(shape).integers(256, size=shape, dtype=np.uint8)


def saved(save):
    stream = io.BytesIO()
    save(stream)
    return stream.getvalue()


def tar(members, mode="w:gz"):
    def save(stream):
        with tarfile.open(fileobj=stream, mode=mode) as archive:
            for name, content in members.items():
                info = tarfile.TarInfo(name)
                info.size = len(content)
                archive.addfile(info, io.BytesIO(content))

    return saved(save)


def jpeg(array):
    return saved(partial(Image.fromarray(array).save, format="JPEG"))


def idx(array):
    return gzip.compress(struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape) + array.tobytes())


def assert_holds(path, x, y):
    with np.load(path) as found:
        np.testing.assert_array_equal(found["x"], x, strict=True)
        np.testing.assert_array_equal(found["y"], y)


class Mirror:
    def __init__(self, folder):
        self.folder, self.requests = folder, []

    def offer(self, name, files, port=None):
        """Serve `files` as the data set `name`, with its real file names and reader."""
        for file, content in files.items():
            (self.folder / file).write_bytes(content)
        host = f"http://127.0.0.1:{port or self.port}"
        official.SOURCES[name] = {
            split: source._replace(
                files=tuple(
                    official.File(f"{host}/{file.url.rpartition('/')[2]}", md5(files.get(file.name, b"")))
                    for file in source.files
                )
            )
            for split, source in REAL[name].items()
        }


@pytest.fixture(autouse=True)
def mirror(tmp_path_factory, monkeypatch):
    monkeypatch.setattr(official, "SOURCES", {})
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    mirror = Mirror(tmp_path_factory.mktemp("served"))

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *arguments):
            mirror.requests.append(self.path)
            mirror.agent = self.headers["User-Agent"]

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=mirror.folder)) as server:
        mirror.port = server.server_port
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield mirror
        server.shutdown()


@pytest.fixture
def closed_port():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


DIGITS = {"train": (pixels(5, 28, 28), pixels(5) % 10), "t10k": (pixels(3, 28, 28), pixels(3) % 10)}
IDX = {f"{part}-images-idx3-ubyte.gz": idx(x) for part, (x, _) in DIGITS.items()}
IDX |= {f"{part}-labels-idx1-ubyte.gz": idx(y) for part, (_, y) in DIGITS.items()}
IMAGES, LABELS = "t10k-images-idx3-ubyte.gz", "t10k-labels-idx1-ubyte.gz"


@pytest.mark.parametrize("name", ["mnist", "fashion-mnist"])
def test_idx_files(name, mirror, tmp_path, capsys):
    mirror.offer(name, IDX)
    assert_holds(download(name, "test", tmp_path), *DIGITS["t10k"])
    assert mirror.requests == [f"/{IMAGES}", f"/{LABELS}"]
    assert mirror.agent.startswith("uqbook/")
    assert "100%" in capsys.readouterr().err
    assert_holds(download(name, "train", tmp_path), *DIGITS["train"])


@pytest.mark.parametrize(
    ("name", "kind", "key"), [("cifar10", datasets.CIFAR10, "labels"), ("cifar100", datasets.CIFAR100, "fine_labels")]
)
def test_cifar_batches(name, kind, key, mirror, tmp_path):
    batches = [file for file, _ in kind.train_list + kind.test_list]
    x, y = pixels(len(batches), 2, 32, 32, 3), pixels(len(batches), 2) % 10
    # A row holds the red plane, then the green, then the blue.
    rows = x.transpose(0, 1, 4, 2, 3).reshape(len(batches), 2, 3072)
    files = {
        file: pickle.dumps({"data": rows[i], key: y[i].tolist(), "coarse_labels": [19, 19]})
        for i, file in enumerate(batches)
    }
    mirror.offer(name, {kind.filename: tar({f"{kind.base_folder}/{file}": files[file] for file in files})})
    assert_holds(download(name, "train", tmp_path), np.concatenate(x[:-1]), y[:-1].ravel())
    assert_holds(download(name, "test", tmp_path), x[-1], y[-1])
    assert len(mirror.requests) == 1


@pytest.mark.parametrize("split", ["train", "test"])
def test_svhn_calls_its_zeros_ten(split, mirror, tmp_path):
    x, file = pixels(4, 32, 32, 3), f"{split}_32x32.mat"
    labels = np.array([[5], [10], [1], [9]], np.uint8)
    content = saved(partial(scipy.io.savemat, mdict={"X": x.transpose(1, 2, 3, 0), "y": labels}))
    mirror.offer("svhn", {file: content})
    assert_holds(download("svhn", split, tmp_path), x, [5, 0, 1, 9])


def test_tiny_imagenet_is_resized_as_by_torchvision(mirror, tmp_path):
    photos = [jpeg(x) for x in pixels(3, 64, 64, 3)] + [jpeg(pixels(64, 64))]  # The set has some grey images.
    members = {
        "wnids.txt": "n09\nn01\nn05\n",
        "train/n09/images/n09_0.JPEG": photos[0],
        "train/n09/n09_boxes.txt": "n09_0.JPEG\t0\t0\t63\t63\n",
        "train/n01/images/n01_0.JPEG": photos[3],
        "val/val_annotations.txt": "val_0.JPEG\tn05\t0\t32\t44\t62\nval_1.JPEG\tn01\t5\t5\t57\t59\n",
        "val/images/val_1.JPEG": photos[2],
        "val/images/val_0.JPEG": photos[1],
        "test/images/test_0.JPEG": photos[0],
    }

    def save(stream):
        with zipfile.ZipFile(stream, "w") as archive:
            for name, content in members.items():
                archive.writestr(f"tiny-imagenet-200/{name}", content)

    mirror.offer("tiny-imagenet", {"tiny-imagenet-200.zip": saved(save)})
    x = np.stack([transforms.Resize((32, 32))(Image.open(io.BytesIO(photo)).convert("RGB")) for photo in photos])
    assert_holds(download("tiny-imagenet", "train", tmp_path), x[[3, 0]], [0, 2])
    assert_holds(download("tiny-imagenet", "test", tmp_path), x[[1, 2]], [1, 0])


def test_lsun(mirror, tmp_path):
    photos = [jpeg(x) for x in pixels(2, 32, 32, 3)]
    members = {"1.jpg": photos[1], "._0.jpg": b"a Mac's metadata", "0.jpg": photos[0]}
    archive = tar({f"LSUN_resize/LSUN_resize/{name}": content for name, content in members.items()})
    mirror.offer("lsun", {"LSUN_resize.tar.gz": archive})
    assert_holds(download("lsun", "test", tmp_path), np.stack([Image.open(io.BytesIO(x)) for x in photos]), [0, 0])


def test_cifar10_c_is_cut_by_severity(mirror, tmp_path):
    x, y = pixels(2, 15, 32, 32, 3), np.tile(np.uint8([3, 8, 0]), 5)
    arrays = {"fog": x[0], "gaussian_blur": x[1], "labels": y}
    members = {f"CIFAR-10-C/{name}.npy": saved(partial(np.save, arr=array)) for name, array in arrays.items()}
    mirror.offer("cifar10-c", {"CIFAR-10-C.tar": tar(members, "w")})
    assert_holds(download("cifar10-c", "fog-1", tmp_path), x[0, :3], [3, 8, 0])
    assert_holds(download("cifar10-c", "gaussian_blur-5", tmp_path), x[1, 12:], [3, 8, 0])
    assert len(mirror.requests) == 1
    with pytest.raises(ValueError, match="no split 'fog-6', only gaussian_noise-1"):
        download("cifar10-c", "fog-6", tmp_path)


def test_ambiguous_mnist_has_a_row_for_each_label(mirror, tmp_path):
    x, y = pixels(4, 1, 28, 28), pixels(4, 10) % 10
    tensors = {"amnist_samples.pt": torch.tensor(x) / 255, "amnist_labels.pt": torch.tensor(y).long()}
    mirror.offer("ambiguous-mnist", {name: saved(partial(torch.save, value)) for name, value in tensors.items()})
    assert_holds(download("ambiguous-mnist", "train", tmp_path), x[[0] * 10 + [1] * 10, 0], y[:2].ravel())
    assert_holds(download("ambiguous-mnist", "test", tmp_path), x[[2] * 10 + [3] * 10, 0], y[2:].ravel())


def test_the_laboratory_downloads_what_it_lacks(mirror, tmp_path):
    mirror.offer("mnist", IDX)
    images = Workspace(tmp_path / "new folder é", tmp_path).get(Split("mnist", "test"))
    np.testing.assert_array_equal(images["x"][:, 0], DIGITS["t10k"][0])


def test_offline_it_names_every_file_and_its_place(mirror, tmp_path, closed_port):
    mirror.offer("mnist", IDX, port=closed_port)
    with pytest.raises(ValueError, match="the download failed") as caught:
        download("mnist", "test", tmp_path)
    for name in (IMAGES, LABELS):
        place = tmp_path / "mnist" / "downloads" / name
        assert f":{closed_port}/{name} (md5 {md5(IDX[name])}) as {place}" in str(caught.value)
        place.write_bytes(IDX[name])
    assert_holds(download("mnist", "test", tmp_path), *DIGITS["t10k"])


@pytest.mark.parametrize(("content", "reason"), [(b"<html>Sign in</html>", "wrong checksum"), (None, "answered 404")])
def test_a_bad_download_leaves_nothing(content, reason, mirror, tmp_path):
    mirror.offer("mnist", IDX)
    (mirror.folder / LABELS).unlink()
    if content:
        (mirror.folder / LABELS).write_bytes(content)
    with pytest.raises(ValueError, match=reason) as caught:
        download("mnist", "test", tmp_path)
    assert str(tmp_path / "mnist" / "downloads" / LABELS) in str(caught.value)
    assert IMAGES not in str(caught.value)
    assert {path.name for path in tmp_path.rglob("*") if path.is_file()} - {"lock"} == {IMAGES}


def test_a_damaged_copy_is_named_offline_and_replaced_online(mirror, tmp_path, closed_port):
    copy = tmp_path / "mnist" / "downloads" / IMAGES
    copy.parent.mkdir(parents=True)
    copy.write_bytes(b"half a file")
    mirror.offer("mnist", IDX, port=closed_port)
    with pytest.raises(ValueError, match=r"the copy in .* has a wrong checksum"):
        download("mnist", "test", tmp_path)
    assert copy.read_bytes() == b"half a file"
    mirror.offer("mnist", IDX)
    assert_holds(download("mnist", "test", tmp_path), *DIGITS["t10k"])


def test_a_full_disk_leaves_no_half_written_split(mirror, tmp_path, monkeypatch):
    def fail(stream, **arrays):
        stream.write(b"PK")
        raise OSError(28, "No space left on device")

    mirror.offer("mnist", IDX)
    monkeypatch.setattr(np, "savez", fail)
    with pytest.raises(ValueError, match=r"No space left.*--data"):
        download("mnist", "test", tmp_path)
    assert not (tmp_path / "mnist" / "test.npz").exists()


def test_an_unknown_name_says_how_to_add_a_set(mirror, tmp_path):
    mirror.offer("mnist", IDX)
    with pytest.raises(ValueError, match=r"'birds' is none of .*\(mnist\).*numpy.savez") as caught:
        download("birds", "train", tmp_path)
    assert str(tmp_path / "birds" / "train.npz") in str(caught.value)
    assert not list(tmp_path.iterdir())


def test_a_dry_run_knows_the_size_of_everything_that_can_be_downloaded():
    assert {name: set(splits) for name, splits in REAL.items()} == {name: set(OFFICIAL[name]) for name in OFFICIAL}
