"""Likelihoods of many continuations of one prompt, read as a tree of tokens in which what is shared is read once."""

from __future__ import annotations

import inspect
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from transformers import DynamicCache

from lexeval.models.local.encoder import Tokens

CHUNK = 512
"""The most tokens in one pass, which bounds the memory that its mask and logits take."""


@dataclass(eq=False, slots=True)
class Node:
    """A token of a continuation. `log_prob` is known once its parent is read."""

    token: int
    position: int
    parent: Node | None = None
    children: dict[int, Node] = field(default_factory=dict)
    log_prob: float = 0.0
    slots: tuple[int, ...] = ()
    """Where the cache holds this node and those above it; empty until it is read."""

    def path(self, tokens: Tokens) -> list[Node]:
        """The nodes that spell `tokens` below this one, added where they are new."""
        nodes = [self]
        for token in tokens:
            last = nodes[-1]
            nodes.append(last.children.setdefault(token, Node(token, last.position + 1, last)))
        return nodes[1:]

    def note(self, logits: torch.Tensor) -> None:
        """Take the children's likelihoods from the model's output at this node."""
        log_probs = logits.float().log_softmax(-1)[list(self.children)].tolist()
        for child, log_prob in zip(self.children.values(), log_probs, strict=True):
            child.log_prob = log_prob


class PlainReader:
    """Reads each branch from the start of the prompt. It is slow, and right for every causal model."""

    def __init__(self, network: Any) -> None:
        self.network = network
        self._prompt: list[int] = []
        self._takes = inspect.signature(network.forward).parameters

    def begin(self, parts: Sequence[Tokens]) -> Node:
        """Start on a prompt; the root of the tree is its last token."""
        *self._prompt, last = (token for part in parts for token in part)
        return Node(last, len(self._prompt))

    def read(self, nodes: Iterable[Node]) -> None:
        """Find the likelihood of each of these nodes and of those above them."""
        unread = _unread(nodes)
        for node in reversed(unread):
            if not node.slots:
                branch = _branch(node)
                logits = self._forward([*self._prompt, *(each.token for each in branch)], len(branch), use_cache=False)
                for each, row in zip(branch, logits, strict=True):
                    each.note(row)
                    each.slots = (each.position,)

    @torch.inference_mode()
    def _forward(self, tokens: Sequence[int], keep: int, **inputs: Any) -> torch.Tensor:
        if "logits_to_keep" in self._takes:
            inputs["logits_to_keep"] = max(keep, 1)
        logits: torch.Tensor = self.network(torch.tensor([tokens], device=self.network.device), **inputs).logits[0]
        return logits[len(logits) - keep :].cpu()


class TreeReader(PlainReader):
    """Reads all branches in one pass, masked so that a token sees only the prompt and the tokens above it.

    It keeps the prompt's leading parts for the next one. Passes end where parts end whether or not they are kept,
    so a likelihood is the same to the last bit whatever was read before.
    """

    def __init__(self, network: Any) -> None:
        super().__init__(network)
        self._cache: Any = DynamicCache()
        self._kept: list[Tokens] = []
        self._length = 0

    def begin(self, parts: Sequence[Tokens]) -> Node:
        *leading, last = [part for part in parts if part]
        while self._kept != leading[: len(self._kept)]:
            self._kept.pop()
        if surplus := self._cache.get_seq_length() - sum(map(len, self._kept)):
            self._cache.crop(-surplus)
        for part in leading[len(self._kept) :]:
            self._pass(self._all_but_a_chunk(part), [])
            self._kept.append(part)
        self._prompt = list(self._all_but_a_chunk(last[:-1]))  # the rest goes in one pass with the first nodes
        self._length = self._cache.get_seq_length() + len(self._prompt)
        return Node(last[-1], self._length)

    def read(self, nodes: Iterable[Node]) -> None:
        unread = _unread(nodes)
        for start in range(0, len(unread), CHUNK):
            self._pass(self._prompt, unread[start : start + CHUNK])
            self._prompt = []

    def _all_but_a_chunk(self, tokens: Tokens) -> Tokens:
        while len(tokens) > CHUNK:
            self._pass(tokens[:CHUNK], [])
            tokens = tokens[CHUNK:]
        return tokens

    def _pass(self, prompt: Sequence[int], nodes: Sequence[Node]) -> None:
        past = self._cache.get_seq_length()
        first, size = past + len(prompt), len(prompt) + len(nodes)
        sees = torch.ones(size, past + size, dtype=torch.bool).tril(past)
        if nodes:
            sees[len(prompt) :, self._length :] = False
        for slot, node in enumerate(nodes, first):
            node.slots = (*(node.parent.slots if node.parent else ()), slot)
            sees[slot - past, list(node.slots)] = True
        device, dtype = self.network.device, self.network.dtype
        mask = torch.zeros(sees.shape, dtype=dtype).masked_fill(~sees, torch.finfo(dtype).min)
        tokens = [*prompt, *(node.token for node in nodes)]
        positions = [*range(past, first), *(node.position for node in nodes)]
        logits = self._forward(
            tokens,
            len(nodes),
            attention_mask=mask[None, None].to(device),
            position_ids=torch.tensor([positions], device=device),
            use_cache=True,
            **{"cache" if "cache" in self._takes else "past_key_values": self._cache},  # renamed in transformers 5
        )
        for node, row in zip(nodes, logits, strict=True):
            node.note(row)


def _branch(node: Node) -> list[Node]:
    branch = [node]
    while parent := branch[-1].parent:
        branch.append(parent)
    return branch[::-1]


def _unread(nodes: Iterable[Node]) -> list[Node]:
    """What must be read to know these nodes' likelihoods, parents first."""
    return list({above: None for node in nodes for above in _branch(node)[:-1] if not above.slots})
