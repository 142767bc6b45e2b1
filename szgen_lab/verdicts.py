"""What the judge can conclude, and whose fault each conclusion is."""

from enum import StrEnum


class Verdict(StrEnum):
    OK = "ok"
    NO_CODE = "no_code"
    BUILD_ERROR = "build_error"
    REJECTED = "rejected"
    CRASHED = "crashed"
    TIMEOUT = "timeout"
    WRONG = "wrong"
    BOUND_VIOLATED = "bound_violated"
    DEGRADED = "degraded"
    RACE = "race"
    TRUNCATED = "truncated"
    AGENT_ERROR = "agent_error"
    UNAVAILABLE = "unavailable"
    UNSUPPORTED = "unsupported"

    @property
    def is_judged(self) -> bool:
        """False where the outcome says nothing about the candidate and must not count against it."""
        return self not in (Verdict.TRUNCATED, Verdict.AGENT_ERROR, Verdict.UNAVAILABLE, Verdict.UNSUPPORTED)

    @property
    def in_plain_words(self) -> str:
        return _PLAIN_WORDS[self]


_PLAIN_WORDS = {
    Verdict.OK: "The code is correct on every case",
    Verdict.NO_CODE: "There is no code to judge",
    Verdict.BUILD_ERROR: "The code does not compile",
    Verdict.REJECTED: "The code breaks a stated rule",
    Verdict.CRASHED: "The code crashed",
    Verdict.TIMEOUT: "The code did not finish in time",
    Verdict.WRONG: "The code gives a wrong result",
    Verdict.BOUND_VIOLATED: "The code breaks the error bound",
    Verdict.DEGRADED: "The code compresses worse than the reference allows",
    Verdict.RACE: "The code has a data race",
    Verdict.TRUNCATED: "Not judged: the reply hit the token limit",
    Verdict.AGENT_ERROR: "Not judged: the agent failed",
    Verdict.UNAVAILABLE: "Not judged: this machine lacks something",
    Verdict.UNSUPPORTED: "Not judged: the simulator lacks something",
}


class Failure(Exception):
    """Ends judging with a verdict other than `ok`."""

    def __init__(self, verdict: Verdict, reason: str) -> None:
        super().__init__(reason)
        self.verdict = verdict
        self.reason = reason
