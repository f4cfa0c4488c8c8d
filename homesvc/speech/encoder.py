"""The frozen encoder: a window of sound to one feature vector a frame."""

import hashlib
from pathlib import Path

import numpy as np
import onnxruntime

from homesvc.home.files import write_whole
from homesvc.home.folder import Home
from homesvc.speech.arrays import Floats
from homesvc.speech.matching import Window
from homesvc.speech.model import StaleModelError
from homesvc.speech.spectrum import BANDS, by_frame, levelled

DEFAULT_SOURCE = "openai/whisper-tiny"
FORMAT = 1
"""Rises when the graph or the features change, which makes every older model stale."""
_CONTEXT = np.array([-5, -2, 2, 5])


class Encoder:
    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        # More threads would spin between windows, and a window is too small to share.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        try:
            with path.open("rb") as file:
                self.checksum = hashlib.file_digest(file, "sha256").hexdigest()
            self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        except Exception:  # onnxruntime's errors share no narrower base
            raise StaleModelError(f"The encoder {path} is missing or damaged.") from None

    @property
    def width(self) -> int:
        """Features in a frame."""
        return int(self.encode(np.ones((2, BANDS), np.float32)).features.shape[1])

    def encode(self, power: Floats) -> Window:
        """From a spectrum (2 * frames, bands), whatever its level.

        Beside the encoder's layers stand three plain views of the spectrum. They keep the pitch
        and timbre that tell this person from the television, and that the encoder learned to drop.
        """
        power = levelled(power)
        mel = np.log10(power + np.float32(1e-8)) / 4 + 1.25
        layers = self._session.run(None, {"mel": mel[None]})[0][0]
        fine = by_frame(power)
        contrast = np.cbrt(fine / (fine.mean(axis=0) + np.float32(1e-7))) * 2
        frames = np.arange(len(fine))
        around = (by_frame(power, 20) ** 0.2 * 6).take(frames[:, None] + _CONTEXT, 0, mode="clip")
        views = layers, by_frame(mel, 40) * 4, contrast, around.reshape(len(fine), -1)
        return Window(np.hstack(views), levelled(fine.sum(axis=1)))


def encoder_path(source: str, folder: Path) -> Path:
    return folder / f"{FORMAT}-{hashlib.sha256(source.encode()).hexdigest()[:12]}.onnx"


def encoder_folder(home: Home) -> Path:
    return home.root / "encoder"


def open_encoder(source: str, folder: Path) -> Encoder:
    """The encoder kept in `folder`, fetched and converted first if it is not there.

    A `source` that is a relative path starts from the folder's parent, the home.
    """
    path = encoder_path(source, folder)
    try:
        return Encoder(path)
    except StaleModelError:
        from homesvc.speech.whisper import build_graph, read_weights

        local = folder.parent / source
        write_whole(path, build_graph(read_weights(str(local) if local.is_dir() else source)))
        return Encoder(path)
