"""Language models behind OpenAI-compatible endpoints."""

from szgen_lab.models.chat import Exchange, ModelError, ask
from szgen_lab.models.settings import Model, find_model, model_names

__all__ = ["Exchange", "Model", "ModelError", "ask", "find_model", "model_names"]
