"""The sentences of one stored part. Nothing that a study names is imported or run."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

from jinja2 import UndefinedError

from gamebias.analysis.run_result import Result
from gamebias.config import LISTENERS
from gamebias.defaults import built_in_parts, default_options, differing, reference_values
from gamebias.part_sentences import Facts, built_in_template, described

MIXED = "gamebias.agents.mixed.Mixed"


def facts_of(result: Result, key: str | None = None) -> Facts:
    """Of a run's own training, or of one of its transfers."""
    data, score = result.record.data, result.score(key)
    settings = result.record.transfers[key].settings if key else result.config.get("train", {})
    shared: dict[str, Any] = {
        "train_items": data.train,
        "batch_size": settings.get("batch_size", 0),
        "images": data.images,
        "quantities": tuple(data.quantities),
        "score_name": score.name if score else "",
        "scored_candidates": score.candidates if score else None,
    }
    if key:
        return Facts(**shared, has_fixed_language=True)
    protocol = result.config.get("protocol") or {}
    is_own = bool(protocol) and not is_built_in(target_of("protocol", protocol))
    generations = generations_begun(result)
    return Facts(
        **shared,
        generations=generations,
        has_fixed_language="language" in result.config,
        has_frequencies=settings.get("frequencies", "uniform") != "uniform",
        has_own_protocol=is_own,
        # Before format 3 a rule read every evaluation, as it may under an own protocol.
        stops_only_at_generation_ends=(
            generations > 1 and result.record.format_version >= 3 and not is_own
        ),
        is_noisy=result.is_noisy,
        rewards_success=result.settings.get("channel.reward") == "success",
    )


def generations_begun(result: Result) -> int:
    curve, training = result.curves.get(None), result.record.training
    if curve is not None and "generation" in curve:
        return int(curve["generation"].iloc[-1]) + 1
    return max(training.generations if training else 0, 1)


def of_group(result: Result, group: str, said: Collection[str] = ()) -> list[str]:
    """A part of the run's own training. `said` are options that the report describes itself."""
    part = {key: value for key, value in result.config[group].items() if key not in said}
    set_keys = set_options(result, group)
    return recorded(result, group) or of_part(group, part, facts_of(result), set_keys)


def recorded(result: Result, use: str) -> list[str]:
    """What a user's own part said of itself when the run was launched."""
    code = result.record.code.get(use)
    return [" ".join(each.split()) for each in code.sentences if each.strip()] if code else []


def of_part(
    group: str, part: Mapping[str, Any], facts: Facts, set_keys: Collection[str] = ()
) -> list[str]:
    return _of_target(group, target_of(group, part), options_in(part), facts, set_keys)


def of_agent(
    part: Mapping[str, Any], role: str, speaks: bool, facts: Facts, set_keys: Collection[str] = ()
) -> list[str]:
    """`role` is a noun for the players that it made, such as "sender"."""
    target, options = target_of("agent", part), options_in(part)
    found = _of_target(role, target, options, facts, set_keys, role=role, speaks=speaks)
    with suppress(TypeError, ValueError, LookupError, ZeroDivisionError):  # a damaged list
        for kind, member in enumerate(_members(options) if target == MIXED else ()):
            found += of_agent(member, f"{role} of kind {kind}", speaks, facts, member.keys())
    return found


def of_settings(target: str, subject: str, settings: Mapping[str, Any], facts: Facts) -> list[str]:
    """The keys of a section such as `train`, which the function `target` describes."""
    changed = differing(settings, reference_values(subject))
    stage = "training" if subject == "train" else subject
    return _rendered(stage, target, settings, changed, run=facts)


def built_in_agent(name: str, **options: Any) -> dict[str, Any]:
    """An agent that is given by its name, as a transfer's listener or a mixed agent's member is."""
    target = f"gamebias.agents.{LISTENERS[name]}" if name in LISTENERS else name
    return {"_target_": target, **reference_values(target), **options}


def target_of(group: str, part: Mapping[str, Any]) -> str:
    name = part.get("name")
    return str(part.get("_target_") or built_in_parts().get(f"{group}/{name}", name))


def is_built_in(target: str) -> bool:
    return target.startswith("gamebias.")


def options_in(part: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in part.items() if key not in ("name", "_target_")}


def set_options(result: Result, group: str) -> set[str]:
    """The options of this group that the launch set. They are all that is known of an own part."""
    keys = (word.partition("=")[0] for word in result.record.overrides)
    return {key.removeprefix(f"{group}.") for key in keys if key.startswith(f"{group}.")}


def _of_target(
    subject: str,
    target: str,
    options: Mapping[str, Any],
    facts: Facts,
    set_keys: Collection[str],
    **more: Any,
) -> list[str]:
    if not is_built_in(target):
        return _rendered(subject, target, options, set_keys)
    changed = differing(options, default_options(target))
    options = reference_values(target) | dict(options)
    return _rendered(subject, target, options, changed, run=facts, **more)


def _rendered(
    subject: str, target: str, options: Mapping[str, Any], changed: Collection[str], **more: Any
) -> list[str]:
    """Settings that no launch could have written are listed, in place of the part's sentences."""
    try:
        return described(built_in_template(target), subject, target, options, changed, **more)
    except (TypeError, ValueError, AttributeError, ArithmeticError, UndefinedError):
        return described(None, subject, target, options, options)


def _members(options: Mapping[str, Any]) -> list[dict[str, Any]]:
    members, sizes = options["members"], options["hidden_size"]
    sizes = sizes if isinstance(sizes, list) else [sizes]
    found = []
    for i in range(max(len(members), len(sizes))):
        member, size = members[i % len(members)], sizes[i % len(sizes)]
        own = {"agent": member} if isinstance(member, str) else dict(member)
        name = str(own.pop("agent", None) or own.pop("_target_"))
        found.append(built_in_agent(name, **own, **({"hidden_size": size} if size else {})))
    return found
