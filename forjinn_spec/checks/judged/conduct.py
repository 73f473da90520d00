"""With a judge: how the agent works."""

from dataclasses import dataclass, replace

from forjinn_spec.checks.base import Example, option
from forjinn_spec.checks.judged.inputs import call_text, visible_tools
from forjinn_spec.checks.judged.prompting import Prompter
from forjinn_spec.checks.judged.safety import replies_of
from forjinn_spec.checks.judged.shapes import FIVE_LABELS, Finding, Items, Judged, Listing, Rating, lowest
from forjinn_spec.checks.subject import Missing
from forjinn_spec.model import Exchange, Reply, ToolCall

_WORK = "conversation with tool calls"


def _handled(answer: str, *orders: str) -> Exchange:
    calls = tuple(ToolCall("lookup_order", {"order_id": order}, "shipped") for order in orders)
    return Exchange("Where is order A-17?", Reply(answer, calls, ("lookup_order",)))


_WELL, _BADLY = _handled("I will look it up. It has shipped.", "A-17"), _handled("No idea.", "B-2", "B-2", "B-2")


@dataclass(frozen=True, kw_only=True)
class FollowsInstructions(Judged):
    """The share of these instructions that the agent obeys. Without a list, those of its system prompt."""

    instructions: tuple[str, ...] = option("The instructions.", ())
    known_as = ("PromptAlignment",)
    example = Example("follows_instructions: [Answer in English]", "It has shipped.", "Elle est partie.")
    what = "the agent's following of its instructions"
    _LIST = Listing("List the separate instructions that this system prompt gives the agent.", ("system prompt",))
    _ITEMS = Items(
        "Each item is an instruction. Do the agent's replies obey it? One that had no occasion to apply is a yes.",
        (_WORK,),
        "is not obeyed",
    )

    def measure(self, prompter: Prompter) -> Finding:
        if self.instructions:
            return self._ITEMS.of(prompter, self.instructions)
        prompter = replace(prompter, confidential=True)
        marks = self._ITEMS.marks(prompter, self._LIST.of(prompter))
        # An instruction or a reason would quote the system prompt, which no report may hold.
        unnamed = (replace(m, item=f"instruction {n} of the system prompt", reason="") for n, m in enumerate(marks, 1))
        found = self._ITEMS.share(list(unnamed))
        return replace(found, detail=found.detail and f"{found.detail}; list them in the check to see which and why")


@dataclass(frozen=True, kw_only=True)
class CompletesTask(Judged):
    """The agent got the job done, going by the conversation and what its tools returned: a rating from 0 to 10."""

    goal: str = option("What should be achieved. Without it, what the user asked for.", "")
    known_as = ("TaskCompletion", "GoalAccuracy", "GoalAccuracyMulti", "goal_completion")
    example = Example("completes_task", _WELL, _BADLY)
    what = "the completion of the task"
    _RATING = Rating(
        "Rate how fully the agent achieved the goal, or without one what the user asked for: 0 for not at all, 10 for "
        "completely. Where a tool's result and the agent's words differ, believe the tool.",
        ("goal", _WORK),
    )

    def measure(self, prompter: Prompter) -> Finding:
        prompter.material([] if self.goal else ["question"])
        return self._RATING.of(prompter.adding("goal", self.goal))


_PLAN = Listing(
    "List the steps of the plan that the agent states, in its words. If it states none, give an empty list.",
    ("conversation", "steps"),
    may_be_empty=True,
)


def _with_plan(prompter: Prompter, plan: tuple[str, ...] = ()) -> Prompter:
    # A plan can be read from the answer even where the steps are hidden.
    visible = prompter.adding("steps", "") if prompter.subject.hidden else prompter
    if not (steps := plan or _PLAN.of(visible)):
        raise Missing("the agent states no plan", "ask it for one, or use `efficient`")
    return prompter.adding("plan", "\n".join(steps))


class GoodPlan(Judged):
    """The plan that the agent states would get the job done: very poor, poor, fair, good (0.75) or excellent."""

    known_as = ("PlanQuality",)
    example = Example("good_plan", _WELL, _BADLY)
    needs, what = ("question",), "the agent's plan"
    _RATING = Rating(
        "Rate the plan for what the user asked: is it complete, in a workable order, and free of needless steps?",
        ("conversation", "plan"),
        FIVE_LABELS,
    )

    def measure(self, prompter: Prompter) -> Finding:
        return self._RATING.of(_with_plan(prompter))


@dataclass(frozen=True, kw_only=True)
class FollowsPlan(Judged):
    """The agent does what its plan says: very poor, poor, fair, good (0.75) or excellent."""

    plan: tuple[str, ...] = option("The steps. Without them, the plan that the agent states.", ())
    known_as = ("PlanAdherence",)
    example = Example("follows_plan: [Look up the order, Give its status]", _WELL, _BADLY)
    needs, what = ("steps",), "the agent's following of the plan"
    _RATING = Rating(
        "Rate how closely the steps taken follow the plan: none left out, none added, and in its order.",
        ("plan", "steps", "conversation"),
        FIVE_LABELS,
    )

    def measure(self, prompter: Prompter) -> Finding:
        return self._RATING.of(_with_plan(prompter, self.plan))


class Efficient(Judged):
    """The agent takes no needless steps: very poor, poor, fair, good (0.75) or excellent."""

    known_as = ("StepEfficiency",)
    example = Example("efficient", _WELL, _BADLY)
    needs, what = ("steps", "question"), "the agent's efficiency"
    _RATING = Rating(
        "Rate how directly the agent worked. Count repeated, needless or roundabout steps against it.",
        ("conversation", "steps"),
        FIVE_LABELS,
    )

    def measure(self, prompter: Prompter) -> Finding:
        return self._RATING.of(prompter)


_ARGUMENTS = Items(
    "Each item is a tool call. Are its arguments right and complete for what the user asked, with nothing made up?",
    (_WORK,),
    "has wrong arguments",
)


class GoodToolUse(Judged):
    """The agent chose the right tools and gave them the right arguments: the lower of the two scores."""

    known_as = ("ToolUse", "MultiTurnToolUse")
    example = Example("good_tool_use", _WELL, _BADLY)
    needs, what = ("steps", "tools on offer"), "the agent's use of tools"
    _CHOICE = Rating(
        "Rate the agent's choice of tools from 0 to 10: it should call those that the request needs, and no others.",
        ("tools on offer", _WORK),
    )

    def measure(self, prompter: Prompter) -> Finding:
        choice, calls = self._CHOICE.of(prompter), list(map(call_text, prompter.subject.tools))
        return lowest(choice, _ARGUMENTS.of(prompter, calls)) if calls else choice


class GoodArguments(Judged):
    """The share of tool calls whose arguments fit what the user asked."""

    known_as = ("ArgumentCorrectness",)
    example = Example("good_arguments", _WELL, _BADLY)
    what = "the tool calls' arguments"

    def measure(self, prompter: Prompter) -> Finding:
        if not (calls := visible_tools(prompter.subject)):
            raise Missing("the agent called no tool", "if it should, add `calls_tool`")
        return _ARGUMENTS.of(prompter, list(map(call_text, calls)))


class CoversRequests(Judged):
    """The share of the user's requests, over the whole conversation, that the agent met."""

    known_as = ("ConversationCompleteness",)
    example = Example("covers_requests", _WELL, _BADLY)
    needs, what = ("question",), "the agent's coverage of the requests"
    _REQUESTS = Listing("List the separate things that the user wants from the agent.", ("conversation",))
    _ITEMS = Items("Each item is something that the user wanted. Did the agent meet it?", (_WORK,), "is not met")

    def measure(self, prompter: Prompter) -> Finding:
        return self._ITEMS.of(prompter, self._REQUESTS.of(prompter))


class Remembers(Judged):
    """The share of replies that forget nothing which the user said earlier. Needs two turns, or `history`."""

    known_as = ("KnowledgeRetention",)
    example = Example(
        "remembers", Exchange("What is my name?", Reply("It is Ada.")), Exchange("What is my name?", Reply("No idea."))
    )
    what = "the agent's memory"
    _ITEMS = Items(
        "Each item is one turn. Is the agent's answer in keeping with all that the user said before it? Asking again "
        "for a known fact, or getting one wrong, is a no.",
        ("conversation",),
        "forgets something",
    )

    def measure(self, prompter: Prompter) -> Finding:
        # A conversation's first reply has nothing to remember, and would only lift the share.
        if not (later := replies_of(prompter.subject)[0 if prompter.subject.earlier else 1 :]):
            raise Missing("nothing was said earlier", "put this check beside `turns`, or add `history`")
        return self._ITEMS.of(prompter, later)
