"""What a reader should know about the settings that replies were really made with."""

from collections.abc import Iterable, Mapping
from typing import Any

LIMITS = ("max_tokens", "max_completion_tokens")
_EFFECTS = {
    "temperature": "the run is not deterministic",
    "reasoning_effort": "the model reasoned as much as it does by default",
    "response_format": "the answers are free text, not structured",
    "logprobs": "the answers have no probabilities",
}


def unheeded_in(sent: Mapping[str, Any]) -> list[str]:
    """A sentence for each setting that these `Completion.parameters` list as `dropped` or `ignored`."""
    problems = [(name, f"does not take {name}, so none was sent") for name in sent.get("dropped", ())]
    problems += [(name, f"ignores {name}") for name in sent.get("ignored", ())]
    sentences = []
    for name, problem in problems:
        effect = f", and {_EFFECTS[name]}" if name in _EFFECTS else ""
        sentences.append(f"The model {problem}{effect}.")
    return sentences


def of_replies(parameters: Iterable[Mapping[str, Any]]) -> list[str]:
    """The warnings for replies with these `Completion.parameters`, each only once."""
    warnings = []
    output_limits = set()
    efforts = set()
    for sent in parameters:
        warnings += unheeded_in(sent)
        limits = [sent[name] for name in LIMITS if name in sent]
        if not limits:
            continue
        output_limits.add(limits[0])
        without_effect = {*sent.get("dropped", ()), *sent.get("ignored", ())}
        if "reasoning_effort" not in without_effect:
            efforts.add(str(sent.get("reasoning_effort", "the default")))
        if "temperature" not in sent and "temperature" not in without_effect:
            warnings.append("No temperature was sent, so the run is not deterministic.")
    if len(output_limits) > 1:
        warnings.append(f"Replies were given from {min(output_limits):,} to {max(output_limits):,} tokens.")
    if len(efforts) > 1:
        warnings.append(f"The answers were made with more than one reasoning effort: {', '.join(sorted(efforts))}.")
    return list(dict.fromkeys(warnings))
