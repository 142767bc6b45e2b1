"""One call to an OpenAI-compatible endpoint."""

import dataclasses
import os

from szgen_lab.agents.agent import Agent, Request
from szgen_lab.agents.generation import Generation
from szgen_lab.models import ModelError, ask, find_model, model_names
from szgen_lab.progress import Progress
from szgen_lab.verdicts import Verdict


class SingleShot(Agent):
    name = "single-shot"
    summary = "One call to an OpenAI-compatible endpoint"

    def status(self) -> tuple[bool, str]:
        found = [f"{name} is set" for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL") if os.environ.get(name)]
        found += [f"models in the settings: {', '.join(model_names())}"] if model_names() else []
        return bool(found), "; ".join(found) or "Set OPENAI_API_KEY, or name a local server with --base-url."

    def validate(self, request: Request) -> None:
        find_model(request.settings.model, request.settings.base_url)
        request.prompt()

    def generate(self, request: Request, sample: int, progress: Progress) -> Generation:
        model, prompt = find_model(request.settings.model, request.settings.base_url), request.prompt()
        generation = Generation(prompt, self.name, model.name, f"one call to {model.endpoint}", sample)
        progress.step(f"Asking {model.name}", 0)
        try:
            return generation.answered(ask(model, prompt.text, progress))
        except ModelError as error:
            return dataclasses.replace(generation, failure=Verdict.AGENT_ERROR, reason=str(error))


AGENT = SingleShot()
