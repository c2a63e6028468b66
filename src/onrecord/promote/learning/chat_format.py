"""Puts questions to a model in its own chat format, or as plain Q and A if it has none."""

from collections.abc import Sequence
from typing import Any

from jinja2 import TemplateError

_NOTES, _QUESTION, _ANSWER = "\ue000notes\ue000", "\ue000question\ue000", "\ue000answer\ue000"


class Chat:
    """A tokeniser of prompts and replies in a model's chat format.

    The template is tokenised once, apart from the content, so a record that spells a control token
    is still only text.
    """

    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        self._gap = "" if tokenizer.chat_template else " "
        self._opening, self._closing = map(self._markup, self._render(None).split(_QUESTION))
        before, after = self._render(_NOTES).split(_QUESTION)[0].split(_NOTES)
        self._before_notes, self._after_notes = self._markup(before), self._markup(after)
        self.end: int = self._markup(self._ending())[0]

    def encode(self, text: str) -> list[int]:
        """Tokenise plain text, without adding or recognising control tokens."""
        encoded = self._tokenizer(text, add_special_tokens=False, split_special_tokens=True)
        return list(encoded["input_ids"])

    def decode(self, tokens: Sequence[int]) -> str:
        """Return the stripped text of tokens, without control tokens."""
        return str(self._tokenizer.decode(tokens, skip_special_tokens=True)).strip()

    def prose(self, text: str) -> list[int]:
        """Tokenise text outside the chat format, after the model's start token if it has one."""
        start = self._tokenizer.bos_token_id
        return ([] if start is None else [start]) + self.encode(text)

    def notes(self, facts: Sequence[str]) -> list[int]:
        """Return the start of a prompt that holds these facts, which a trained cache replaces."""
        return self._before_notes + self.encode("\n".join(facts))

    def question(self, text: str, *, after_notes: bool = False) -> list[int]:
        """Return the tokens of a user's turn. With `after_notes`, they continue from `notes`."""
        opening = self._after_notes if after_notes else self._opening
        return opening + self.encode(self._gap + text) + self._closing

    def answer(self, text: str) -> list[int]:
        """Return the tokens of a reply, with the end token."""
        return [*self.encode(self._gap + text), self.end]

    def _markup(self, text: str) -> list[int]:
        """Tokenise template text, in which control tokens are recognised."""
        return list(self._tokenizer(text, add_special_tokens=False)["input_ids"])

    def _render(self, notes: str | None) -> str:
        """Render a prompt with a placeholder for the question, after `notes` if given."""
        if not self._tokenizer.chat_template:
            start = self._tokenizer.bos_token or ""
            return start + (f"{notes}\n\n" if notes else "") + f"Q:{_QUESTION}\nA:"
        if notes is None:
            return self._apply(user=_QUESTION)
        try:
            if notes in (rendered := self._apply(system=notes, user=_QUESTION)):
                return rendered
        except TemplateError:
            pass  # some formats have no system turn
        return self._apply(user=f"{notes}\n\n{_QUESTION}")

    def _ending(self) -> str:
        """Return the text with which the format ends a reply."""
        if not self._tokenizer.chat_template:
            return "\n"
        ending = self._apply(user=_QUESTION, assistant=_ANSWER).partition(_ANSWER)[2]
        return ending.strip() or self._tokenizer.eos_token or "\n"

    def _apply(self, **turns: str) -> str:
        messages = [{"role": role, "content": content} for role, content in turns.items()]
        return str(
            self._tokenizer.apply_chat_template(
                messages,
                tokenize=False,
                add_generation_prompt="assistant" not in turns,
                enable_thinking=False,
            )
        )
