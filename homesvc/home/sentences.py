"""All that the box says aloud, as whole sentences, so that each can be translated as one.

None holds "yes", "no" or "back": the box ignores a word while it is saying that word itself.
"""

CATALOGUES = {
    "en": {
        "again": "Please say that again.",
        "confirm": "Did you mean {words}?",
        "menu": "This is the {words} menu.",
        "top_menu": "This is the main menu.",
        "failed": "Sorry, {words} did not work.",
        "simulated": "That was only a simulation.",
        "voice_practice": "Please say {words}.",
        "practice_good": "Good. Please say {words}.",
        "practice_over": "The practice is over.",
        "voice_rest": "I have stopped listening for a while.",
        "voice_forget": "The last ten minutes are deleted.",
        "voice_private": "All sharing has ended.",
    },
}


def spoken_language(language: str) -> str:
    """The language itself if it has a catalogue, and otherwise English."""
    return language if language in CATALOGUES else "en"


def sentence(language: str, name: str, words: tuple[str, ...] = ()) -> str:
    return CATALOGUES[spoken_language(language)][name].format(words=" ".join(words))
