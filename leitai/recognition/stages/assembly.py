"""Stage 4's last step: the network, its language model and its tuned settings become the model folder."""

from collections.abc import Sequence
from pathlib import Path

from leitai.data.provenance import check_no_leak
from leitai.data.summary import read_summary
from leitai.recognition.ngram import LM_FILE, write_arpa
from leitai.recognition.recognizer import LONGEST_SECONDS, Recognizer
from leitai.recognition.settings import Search, SearchConfig
from leitai.recognition.stages.language_model import given_ngram, trained_ngram
from leitai.recognition.stages.tuning import Tuner, dev_speech
from leitai.runtime.card import copy_model, model_folder, write_card

# A model knows no positions beyond those that it was trained on, so longer audio is cut, within these bounds.
PIECE_SECONDS = (6.0, 30.0)


def assemble(
    network: Path,
    manifests: Path,
    config: SearchConfig | None,
    folder: Path,
    arpa: Path | None = None,
    texts: Sequence[Path] = (),
    encoding: str = "utf-8",
) -> None:
    """Without a `config`, the model is a finished one: it keeps its settings, unless it gets a new language model."""
    source = Recognizer(model_folder(network))
    check_no_leak(source.card, read_summary(manifests), network)
    copy_model(source.folder, folder, left_out=[".*"])
    if config is None and "decoding" in source.card and not (arpa or texts):
        return

    config, card = config or _starting_from(source), source.card
    outside = [f"the language model {arpa.name}"] if arpa else [f"the text {path.name}" for path in texts]
    order = config.lm_order or (SearchConfig().lm_order if texts else 0)
    ngram = given_ngram(arpa, source.units, encoding) if arpa else None
    if order and not ngram:
        ngram = trained_ngram(manifests, texts, source.units, order, encoding)
    if ngram:
        write_arpa(folder / LM_FILE, ngram)
        print(f"the language model has {len(ngram.log_probs):,} n-grams")

    recognizer = Recognizer(folder)
    trained = min(max(card.get("longest_trained", LONGEST_SECONDS), PIECE_SECONDS[0]), PIECE_SECONDS[1])
    recognizer.longest_seconds = config.longest_seconds or trained
    if ngram and (arpa or texts) and config.default and not Search.parse(config.default).lm:
        config = config.model_copy(update={"default": None})  # a language model that was asked for is given its chance
    decoding = Tuner(recognizer, config).tune(dev_speech(recognizer, manifests))
    write_card(folder, {**card, "decoding": decoding, "outside_data": sorted({*card["outside_data"], *outside})})


def _starting_from(model: Recognizer) -> SearchConfig:
    """What the model was tuned to comes first, and so stays where there is no dev speech."""
    usual, own = SearchConfig(), model.weights_of(model.search)
    names = ("ctc_weight", "reverse_weight", *("lm_weight", "length_bonus") * model.search.lm)
    choices = {name: (getattr(own, name), *getattr(usual, name)) for name in names}
    return usual.model_copy(update={**choices, "beam": own.beam, "longest_seconds": model.longest_seconds})
