"""Settings that are each valid, and make no sense together."""

from collections.abc import Iterator

from gamebias.agents.mixed import members_of
from gamebias.channels.continuous import Continuous
from gamebias.config import RunConfig
from gamebias.dataset import Dataset
from gamebias.errors import GamebiasError
from gamebias.part import Part, literal
from gamebias.protocols.course import Course, course_of
from gamebias.protocols.idle import acts_after, idle_options
from gamebias.sections import MAX_DRAWS, Learning, Train
from gamebias.store import Run
from gamebias.training.build import is_conversation

MAX_KEPT = 100_000  # files in a run's history
MAX_LESSON = 10_000_000  # items
SENDERS_OWN = ("encoder_layers", "encoder", "first_state")  # options that no listener reads


def refuse_conflicts(config: RunConfig, dataset: Dataset) -> None:
    for reason in _of_transfer(config):
        raise GamebiasError(reason)
    if config.trains:
        course = course_of(config.protocol, config.epochs)
        for reason in (*_of_training(config, dataset, course), *_of_players(config, course)):
            raise GamebiasError(reason)
        for reason in (*_of_peers(config, course), *_of_members(config, course)):
            raise GamebiasError(reason)
        for reason in _of_turns(config, course):
            raise GamebiasError(reason)
        # What a study holds already can be finished, even if it would be refused as new.
        for reason in _of_length(config, course):
            run = Run.of(config, dataset)
            if not run.exists or run.config()["train"]["epochs"] != config.epochs:
                raise GamebiasError(reason)
        for reason in _idle_keys(config, course):
            if not Run.of(config, dataset).path.parent.exists():
                raise GamebiasError(reason)


def needing_choices(settings: Learning) -> str | None:
    """The setting that needs a game with a right answer, if there is one."""
    if settings.listener_loss != "game":
        return f"{settings.name}.listener_loss={settings.listener_loss}"
    if settings.listener_entropy:
        return f"{settings.name}.listener_entropy={settings.listener_entropy}"
    return None


def _of_transfer(config: RunConfig) -> Iterator[str]:
    transfer, has_transfers = config.transfer, bool(config.transfers())
    if transfer.at and config.language:
        yield "transfer.at has no effect on a fixed language, which is the same at every epoch."
    elif transfer.at and transfer.at[-1] > config.epochs:
        yield f"transfer.at has epoch {transfer.at[-1]}, but train.epochs={config.epochs}."
    for label, game in config.targets.items() if has_transfers else ():
        if is_conversation(game):
            yield f"transfer.games has {label}, but a fixed language cannot answer questions."
    if "ease_of_teaching" in config.measures and not (has_transfers or config.teach):
        yield "ease_of_teaching is taken from fresh listeners. Ask for some transfer.games."
    transfer_stops = has_transfers and transfer.stop_at is not None
    training_stops = config.trains and config.train.stop_at is not None
    if "acquisition_speed" in config.measures and not (transfer_stops or training_stops):
        yield "acquisition_speed needs a threshold. Set train.stop_at or transfer.stop_at."


def _of_training(config: RunConfig, dataset: Dataset, course: Course) -> Iterator[str]:
    train = config.train
    if train.patience and not len(dataset.validation):
        yield (
            "train.patience watches a validation split, and never the held-out items. "
            "Add split.validation_fraction=0.1."
        )
    if train.patience and config.game.options.get("score_pool") == "all":
        yield "With game.score_pool=all, test items would help to decide train.patience. Drop one."
    is_rewarded = config.language is None and config.channel.options.get("reward") == "success"
    if train.listener_choice != "sample" and train.listener_loss == "game" and not is_rewarded:
        yield (
            "train.listener_choice has no effect unless someone learns from the reward. Add "
            "train.listener_loss=reward, or channel=reinforce with channel.reward=success."
        )
    if course.teaches_held_out and not dataset.held_out.any():
        yield "protocol.held_out=true has no effect with split=none."
    if course.longest_steps * max([train.batch_size, *course.batch_sizes]) > MAX_DRAWS:
        yield f"A phase of {course.longest_steps:,} steps is over the limit of {MAX_DRAWS:,} items."
    if course.largest_bottleneck * len(dataset.train) > MAX_LESSON:
        yield f"A lesson would have over {MAX_LESSON:,} items, the limit. Lower its bottleneck."
    kept = config.epochs // (train.snapshot_every or config.epochs) + len(course.ends)
    if kept * course.most_senders > MAX_KEPT:
        yield f"That would keep over {MAX_KEPT:,} languages a run. Raise train.snapshot_every."


def _of_players(config: RunConfig, course: Course) -> Iterator[str]:
    train, plain = config.train, RunConfig()
    if config.listener and config.listener.is_builtin:
        for key in _senders_own(config.listener) - _senders_own(config.agent):
            yield f"listener.{key} has no effect, since only a sender has that. Use agent.{key}."
    if config.language is None:
        return
    unused = []
    kind = Continuous if "sigma" in config.link else plain.channel.factory
    if config.channel.factory is not kind or config.channel.changed().keys() - config.link.keys():
        unused.append("The channel, apart from its noise," if config.link else "The channel")
    if config.listener and config.agent != plain.agent:
        unused.append("With a listener of its own, the agent")
    if config.agent.is_builtin:
        unused += [f"agent.{key}" for key in _senders_own(config.agent)]
    if train.snapshot_every:
        unused.append("train.snapshot_every")
    if train.warm_players == "sender":
        unused.append("train.warm_players=sender")
    for name in unused:
        yield (
            f"{name} has no effect with language={config.language.name}, where no sender trains. "
            "Remove that setting, or give it only to the conditions that have a sender."
        )
    if course.has_other_senders or course.transmissions:
        yield (
            f"protocol={config.protocol.name} needs senders that learn, but "
            f"language={config.language.name} is fixed."
        )


def _of_peers(config: RunConfig, course: Course) -> Iterator[str]:
    if not course.has_peers:
        return
    where = f"In protocol={config.protocol.name}, each agent both speaks and listens"
    if config.listener:
        yield f"{where}, so there is no separate listener. Remove the listener's settings."
    if config.train.listener_lr is not None:
        yield f"{where}, with one optimiser. Remove train.listener_lr, and set train.lr."
    if is_conversation(config.game):
        yield (
            f"{where} with the same weights, but the two sides of game={config.game.name} have "
            "different views and vocabularies. Use protocol=population."
        )


def _of_members(config: RunConfig, course: Course) -> Iterator[str]:
    """Each member of a mixed agent must make a player."""
    groups = {"sender": "agent", "listener": "listener" if config.listener else "agent"}
    for group in dict.fromkeys(groups.values()):
        members = len(members_of(getattr(config, group)))
        used = {seat.number % members for seat in course.seats if groups[seat.role] == group}
        if unused := set(range(members)) - used:
            yield (
                f"{group}=mixed has {members} members, but protocol={config.protocol.name} never "
                f"has a player number {min(unused)}. List fewer members, or use more players."
            )


def _of_turns(config: RunConfig, course: Course) -> Iterator[str]:
    """What works only in a game of one turn, and what needs a channel's general interface."""
    channel, is_impatient = config.channel.build(), config.train.listener_guesses != "end"
    has_own_objective = getattr(channel, "has_own_objective", False)
    own_objective = f"channel={config.channel.name}, which has its own `objective`"
    if is_impatient and has_own_objective:
        yield f"train.listener_guesses has no effect with {own_objective}. Write `estimate`."
    if course.has_noisy_lessons and not getattr(channel, "is_noisy", False):
        yield "protocol.noisy_lesson=true has no effect without channel.noise or channel.erasure."
    if not is_conversation(config.game):
        return
    obstacles = {
        "a fixed language, which cannot answer questions": config.language is not None,
        "channel.eos=true": config.channel.options.get("eos"),
        "train.listener_guesses=every_symbol": is_impatient,
        own_objective: has_own_objective,
        f"the lessons of protocol={config.protocol.name}": course.transmissions,
        f"several listeners in one round, as in protocol={config.protocol.name}": (
            course.most_hearers > 1
        ),
    }
    for obstacle, is_there in obstacles.items():
        if is_there:
            yield f"game={config.game.name} has several turns, so it does not work with {obstacle}."


def _of_length(config: RunConfig, course: Course) -> Iterator[str]:
    """A run must see its protocol act, and must end where a generation does."""
    name, epochs, waits = config.protocol.name, config.epochs, acts_after(config.protocol)
    shorter = "lower protocol.every" if "every" in config.protocol.options else "make it act sooner"
    if waits is not None and epochs <= waits:
        yield (
            f"protocol={name} would never act: it first does so after epoch {waits:,}, and "
            f"train.epochs={epochs}. Raise train.epochs, or {shorter}."
        )
    if course.next_end and (waits is not None or config.train.stops):
        whole = [end for end in (*course.ends[-1:], course.next_end) if end > (waits or 0)]
        yield (
            f"train.epochs={epochs} ends inside a generation of protocol={name}, and a run is "
            f"judged where one ends. Use train.epochs={' or '.join(map(str, whole))}."
        )


def _idle_keys(config: RunConfig, course: Course) -> Iterator[str]:
    """Each of these would give another id to the same numbers."""
    protocol, train, is_fixed = config.protocol, config.train, config.language is not None
    changed = protocol.changed()
    if idle := idle_options(protocol, config.epochs, is_fixed):
        others = [f"protocol.{k}={literal(v)}" for k, v in changed.items() if k not in idle]
        if config.language:
            others.append(f"language={config.language.name}")
        yield (
            f"protocol.{idle[0]}={literal(changed[idle[0]])} has no effect with "
            f"{' '.join([f'protocol={protocol.name}', *others])}: the run is the same without it. "
            "Remove it, or give it only to the conditions that use it."
        )
    if train.listener_lr is None:
        return
    if train.lr != Train.lr and (is_fixed or not course.trains("sender")):
        yield (
            f"train.lr={train.lr} has no effect, since no sender trains and the listener has "
            "train.listener_lr. Remove one of them."
        )
    if not course.trains("listener"):
        yield "train.listener_lr has no effect, since no listener is ever updated. Remove it."


def _senders_own(agent: Part) -> set[str]:
    built_in = [member for member in members_of(agent) if member.is_builtin]
    return {key for member in built_in for key in member.changed() if key in SENDERS_OWN}
