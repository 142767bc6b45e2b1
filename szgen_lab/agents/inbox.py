"""Any chat window as a model: the prompt goes out as a file, and the reply comes back as a file or pasted text."""

from pathlib import Path

from szgen_lab.agents.agent import Agent, AwaitingReply, Request
from szgen_lab.agents.generation import Generation
from szgen_lab.errors import InputError
from szgen_lab.models import Exchange
from szgen_lab.progress import Progress
from szgen_lab.prompting import Prompt
from szgen_lab.resources import MAX_TEXT_BYTES, digest, read_text, user_path, written_atomically


class Inbox(Agent):
    name = "inbox"
    summary = "Writes the prompt out, and takes the reply from any chat window"

    def status(self) -> tuple[bool, str]:
        return True, "Needs no key."

    def validate(self, request: Request) -> None:
        request.prompt()
        if len(request.settings.reply or "") > MAX_TEXT_BYTES:
            raise InputError("The reply is larger than the limit of 1 MiB.")
        if request.settings.reply is not None and request.samples > 1:
            raise InputError("One pasted reply is one sample. For several, save them as files in the inbox.")

    def generate(self, request: Request, sample: int, progress: Progress) -> Generation:
        settings, prompt = request.settings, request.prompt()
        reply = _saved_reply(request, prompt, sample) if settings.reply is None else settings.reply
        if not reply.strip():
            raise InputError("The reply is empty. Paste the model's whole answer.")
        origin = settings.origin or "brought by the user through the inbox"
        identity = digest(prompt.text, reply, settings.model or "", str(sample))
        generation = Generation(prompt, self.name, settings.model, origin, sample, id=identity)
        return generation.answered(Exchange(prompt.text, reply))


def _saved_reply(request: Request, prompt: Prompt, sample: int) -> str:
    """File names carry the prompt's digest, so that a reply is never taken for the answer to another prompt."""
    folder = user_path(request.settings.inbox)
    stem = f"{prompt.kernel}-{prompt.target}-{Path(prompt.tier).stem}-{digest(prompt.text)[:8]}"
    replies = [folder / f"{stem}.reply{f'-{number + 1}' if number else ''}.md" for number in range(request.samples)]
    # An editor saves an empty file as a line break. Every file is read before any is judged.
    texts = {path: read_text(path, "reply") if path.exists() else "" for path in replies}
    missing = [str(path) for path, text in texts.items() if not text.strip()]
    if not missing:
        return texts[replies[sample]]
    try:
        with written_atomically(folder / f"{stem}.prompt.md") as partial:
            partial.write_text(prompt.text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write to the inbox {folder}: {error.strerror}.") from error
    raise AwaitingReply(
        f"The prompt is in {folder / stem}.prompt.md\n"
        f"Give it to a model, save the whole reply as {' and '.join(missing)} and run the same command again."
    )


AGENT = Inbox()
