"""What a run would send, for --dry-run."""

from collections.abc import Iterator

from forjinn_spec.checks.judged.shapes import Judged
from forjinn_spec.runs.running import Prepared
from forjinn_spec.spec.plan import Case
from forjinn_spec.text import count, quote


def _judged(case: Case) -> int:
    return sum(isinstance(check, Judged) for bound in case.bound_checks() for check in bound.walk())


def _calls(case: Case) -> int:
    return sum(turn.simulation.max_turns if turn.simulation else 1 for turn in case.turns) if case.target else 0


def preview(prepared: Prepared) -> Iterator[str]:
    cases, budget = prepared.selection.cases, prepared.project.request.max_calls
    for case in cases:
        yield f"{case.info.id}{f' × {case.info.repeat}' * (case.info.repeat > 1)}"
        if case.skip or not case.target:
            yield f"  no call: {f'skipped ({case.skip})' if case.skip else 'it grades what is given'}"
            continue
        for turn in case.turns:
            simulation, streamed = turn.simulation, " (streamed)" * case.target.streaming
            said = f"up to {count(simulation.max_turns, 'simulated turn')}" if simulation else quote(str(turn.message))
            files = "".join(f" + {path.name}" for path in turn.message.attach)
            yield f"  POST /api/v1/prediction/{case.target.agent.id}{streamed} {said}{files}"
    running = [case for case in cases if not case.skip]
    calls, judged = (sum(measure(case) * case.info.repeat for case in running) for measure in (_calls, _judged))
    verb = "replay" if prepared.project.replaying else "make"
    yield f"\n{count(len(cases), 'case')} would {verb} up to {count(calls, 'call')} to the agent, not counting retries."
    if judged or any(turn.simulation for case in running for turn in case.turns):
        yield f"The judge would decide {count(judged, 'check')}, in one call or more each, and play any user."
    if budget is not None and budget < calls + judged:
        yield f"--max-calls {budget} would cut the run short."
    if prepared.selection.left_out:
        yield f"--max-cases left out {count(prepared.selection.left_out, 'case')}."
    yield "Nothing was sent."
