"""The table of feedback models. A model says what a learner is shown, and when.

To add a model, write its message, its channel and its two adapters, and give it a row here.
"""

from dataclasses import dataclass

from lagbandit import validate
from lagbandit.engine import channels, feedback, lane_channels, python_learner, undelayed
from lagbandit.engine.contract import Contract


@dataclass(frozen=True)
class FeedbackModel:
    """All that the engine knows about one feedback model."""

    name: str  # what a learner sets `feedback` to
    description: str  # for readers
    message: type[tuple]  # what `learn` receives
    channel: type[channels.Channel]  # carries the messages from the world to the learner
    python_adapter: type[python_learner.PythonAdapter]  # passes them on to a plain learner
    undelayed_adapter: type[undelayed.UndelayedAdapter] | None  # or to a base that plays with no delay
    lane_channel: type[lane_channels.LaneChannel] | None = None  # for seeds whose arrivals differ
    act_argument: str | None = None  # what `act` receives after t
    bandit: bool = False  # whether, with no delay, the learner sees the loss of each arm played and no more
    one_seed: bool = False  # whether seeds must run one at a time, since lanes cannot hold its messages

    @property
    def names_round(self) -> bool:
        """Whether a message says which round it is about."""
        return "round" in self.message._fields  # type: ignore[attr-defined]

    @property
    def shows_every_loss(self) -> bool:
        return self.message is feedback.Full

    @property
    def reports_only_successes(self) -> bool:
        return self.message is feedback.Conversion


_MODELS = (
    FeedbackModel(
        "timestamped",
        "round and loss",
        feedback.Stamped,
        channels.Channel,
        python_learner.PythonAdapter,
        undelayed.UndelayedAdapter,
        lane_channels.LaneChannel,
        bandit=True,
    ),
    FeedbackModel(
        "announced",
        "round and loss; d_t before acting",
        feedback.Stamped,
        channels.AnnouncedChannel,
        python_learner.AnnouncedAdapter,
        undelayed.UndelayedAnnounced,
        act_argument="delay",
        bandit=True,
    ),
    FeedbackModel(
        "unstamped",
        "arm and loss, with no round",
        feedback.Unstamped,
        channels.UnstampedChannel,
        python_learner.UnstampedAdapter,
        undelayed.UndelayedUnstamped,
        lane_channels.UnstampedLaneChannel,
        bandit=True,
    ),
    FeedbackModel(
        "anonymous",
        "the sum of the round's arrivals",
        feedback.Anonymous,
        channels.AnonymousChannel,
        python_learner.AnonymousAdapter,
        undelayed.UndelayedAnonymous,
        lane_channels.AnonymousLaneChannel,
        bandit=True,
    ),
    FeedbackModel(
        "full",
        "every arm's loss",
        feedback.Full,
        channels.FullChannel,
        python_learner.FullAdapter,
        undelayed.UndelayedFull,
    ),
    FeedbackModel(
        "conversions",
        "successes only",
        feedback.Conversion,
        channels.ConversionChannel,
        python_learner.ConversionAdapter,
        undelayed_adapter=None,  # a failure is never reported, so no wrapper can wait for it
        lane_channel=lane_channels.ConversionLaneChannel,
    ),
    FeedbackModel(
        "contextual",
        "round, loss and context",
        feedback.Contextual,
        channels.ContextualChannel,
        python_learner.ContextualAdapter,
        undelayed.UndelayedContextual,
        act_argument="context",
        one_seed=True,
    ),
    FeedbackModel(
        "advice",
        "round, loss and the policies' advice",
        feedback.Advised,
        channels.AdviceChannel,
        python_learner.AdviceAdapter,
        undelayed.UndelayedAdvice,
        act_argument="advice",
        one_seed=True,
    ),
)
FEEDBACK_MODELS = {model.name: model for model in _MODELS}


def model_of(cls: type) -> FeedbackModel:
    """Returns the feedback model that a learner's class declares, and refuses an unknown one."""
    return FEEDBACK_MODELS[validate.choice("feedback model", Contract(cls).feedback, FEEDBACK_MODELS)]
