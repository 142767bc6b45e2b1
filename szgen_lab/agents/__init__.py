"""Workflows that turn a prompt into a candidate. Each module here that defines `AGENT` is one."""

import importlib
import pkgutil

from szgen_lab.agents.agent import Agent, AgentSettings, AwaitingReply, Request
from szgen_lab.agents.generation import Generation
from szgen_lab.errors import choose

DEFAULT_AGENT = "recorded"
__all__ = ["DEFAULT_AGENT", "Agent", "AgentSettings", "AwaitingReply", "Generation", "Request", "agents", "find_agent"]


def agents() -> dict[str, Agent]:
    """By name, the default first."""
    modules = (importlib.import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__))
    found = [module.AGENT for module in modules if hasattr(module, "AGENT")]
    return {agent.name: agent for agent in sorted(found, key=lambda agent: agent.name != DEFAULT_AGENT)}


def find_agent(agent: Agent | str) -> Agent:
    return agent if isinstance(agent, Agent) else agents()[choose("agent", agent, agents())]
