"""Makes a word that was just enrolled work at once, while the whole model is still being built."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from homesvc.audio.samples import Samples
from homesvc.speech.alignment import align_takes
from homesvc.speech.augment import make_rooms
from homesvc.speech.encoder import Encoder
from homesvc.speech.estimation import Statistics, state_means
from homesvc.speech.model import Model
from homesvc.speech.rehearsal import encoded, hearings
from homesvc.speech.training import pace, words_of

MOST_NEW_FORMS = 5
COPIES = 6


def with_new_words(
    encoder: Encoder, model: Model, takes: Mapping[str, Sequence[Samples]]
) -> Model | None:
    """The model with those of the takes' forms that it lacks, in the space that it has.

    None if there are none, or so many that the space itself should be learned again first.
    """
    new = [form for form in takes if form not in model.forms]
    if not 0 < len(new) <= MOST_NEW_FORMS:
        return None
    examples = align_takes(encoder, {form: takes[form][-3:] for form in new})
    [room] = make_rooms([], [example.word for example in examples], 1, np.random.default_rng(0))
    seen, nothing = (Statistics.empty(len(new), encoder.width) for _ in range(2))
    for example in examples:
        _, features, states = encoded(encoder, list(hearings(room, example, COPIES)))
        seen.add(new.index(example.form), features, states, COPIES + 1, example.weight)

    old, forms = model.word_models, (*model.forms, *new)
    words, owners = words_of(forms)
    means = state_means(seen, nothing, old.centre, old.projection)
    word_models = replace(
        old,
        means=np.concatenate([old.means, means], axis=1),
        durations=np.append(old.durations, seen.durations()),
        takes=np.append(old.takes, seen.takes),
        owners=owners,
    )
    return replace(
        model,
        words=words,
        forms=forms,
        word_models=word_models,
        window=max(model.window, pace(examples)[0]),
        results=np.pad(model.results, ((0, 0), (0, len(words) - len(model.words)))),
    )
