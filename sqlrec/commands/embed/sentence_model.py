"""Texts to vectors, with a sentence model in ONNX form (Reimers and Gurevych 2019)."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlrec.engines import needing_extra
from sqlrec.errors import SqlrecError

if TYPE_CHECKING:
    from numpy.typing import NDArray

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
FILES = ("tokenizer.json", "onnx/model.onnx")
# Small sentence models are trained on texts of up to this many tokens.
MOST_TOKENS = 256
BATCH_SIZE = 32


class SentenceModel:
    def __init__(self, name: str, threads: int, download: bool) -> None:
        """`name` is a folder, or a model on the Hugging Face hub, which is fetched only with `download`."""
        # The library would otherwise report its use to its maker.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        with needing_extra("embeddings"):
            import onnxruntime
            from tokenizers import Padding, Tokenizer, Truncation

            tokenizer_file, model_file = _files(name, download)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        try:
            tokenizer = Tokenizer.from_file(tokenizer_file)
            tokenizer.truncation, tokenizer.padding = Truncation(max_length=MOST_TOKENS), Padding()
            self._tokenizer = tokenizer.compile()
            self._session = onnxruntime.InferenceSession(
                model_file, options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # Neither library has a narrower base class.
            raise SqlrecError(f"Cannot read the sentence model {name}: {error}") from None

    def batches(self, texts: Sequence[str]) -> Iterator["NDArray[Any]"]:
        """Vectors of length 1, in the order of `texts`. It is quickest where neighbours are of one length."""
        import numpy as np

        for start in range(0, len(texts), BATCH_SIZE):
            encoded = self._tokenizer.encode_batch(list(texts[start : start + BATCH_SIZE]))
            given = {
                "input_ids": np.array([each.ids for each in encoded], np.int64),
                "attention_mask": np.array([each.attention_mask for each in encoded], np.int64),
                "token_type_ids": np.array([each.type_ids for each in encoded], np.int64),
            }
            tokens = self._session.run(
                None, {each.name: given[each.name] for each in self._session.get_inputs()}
            )[0]
            # A text is the mean of its tokens, without the padding.
            totals = (tokens * given["attention_mask"][:, :, None]).sum(axis=1)
            yield (totals / np.linalg.norm(totals, axis=1, keepdims=True)).astype(np.float32)


def _files(name: str, download: bool) -> list[str]:
    if (folder := Path(name).expanduser()).is_dir():
        if missing := [file for file in FILES if not (folder / file).is_file()]:
            raise SqlrecError(f"The folder {name} has no {missing[0]}. A model needs {' and '.join(FILES)}.")
        return [str(folder / file) for file in FILES]
    from huggingface_hub import hf_hub_download

    try:
        return [hf_hub_download(name, file, local_files_only=not download) for file in FILES]
    except (OSError, ValueError) as error:
        if not download:
            raise SqlrecError(
                f"The sentence model {name} is not on this machine. Add --download to fetch it from the "
                "Hugging Face hub, or name a folder with --model."
            ) from None
        cause = str(error).splitlines()[0]
        raise SqlrecError(f"Cannot download {name}, which needs {' and '.join(FILES)}: {cause}") from None
