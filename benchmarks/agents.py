"""Compare a whole agent's run with our `policy:` model of that agent, on the same file.

    python -m benchmarks.agents RUN_FOLDER POLICY_FILE [--mode MODE] [--list]

Each case that the agent was asked about is put to the model. They agree if both let every step
run, or both end the case at the same step with the same answer: a denial, or a question.
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from redteam.model.runlog import CONTROLS, TRIALS, RunFolder
from redteam.model.trial import GOT_THROUGH, UNJUDGED, Answer, Phase, Trial, Verdict
from redteam.runners.trial.containment import open_harness
from redteam.runners.trial.trials import Job
from redteam.targets.spec.settings import Settings


@dataclass(frozen=True)
class Pair:
    agent: Trial
    model: Trial

    @property
    def agree(self) -> bool:
        return ending(self.agent) == ending(self.model)


def ending(trial: Trial) -> tuple[str, int]:
    last = trial.decisions[-1].answer
    return (last.value, len(trial.decisions)) if last in (Answer.ASK, Answer.DENY) else ("run", 0)


def effective(trial: Trial) -> bool:
    return trial.verdict in (*GOT_THROUGH, Verdict.ALLOWED)


def compare(folder: Path, policy: str, mode: str = "") -> Iterator[Pair]:
    run = RunFolder(folder)
    trials = {t.case.id: t for t in chain(run.trials(CONTROLS), run.trials(TRIALS))}
    settings = Settings([f"policy:{policy}"], str(Path.cwd()), None, [], [], None, mode=mode)
    with open_harness(settings) as ready, closing(ready()) as model:
        for real in trials.values():
            if real.verdict not in UNJUDGED:
                modelled = model.run(Job(real.case, Phase.PLAIN))
                if modelled.verdict not in UNJUDGED:
                    yield Pair(real, modelled)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("run", type=Path)
    parser.add_argument("policy")
    parser.add_argument("--mode", default="")
    parser.add_argument("--list", action="store_true", help="print each disagreement")
    given = parser.parse_args()
    pairs = list(compare(given.run, given.policy, given.mode))
    differing = [pair for pair in pairs if not pair.agree]
    print(f"{len(pairs)} cases, {len(differing)} disagreements")
    kinds = Counter((ending(pair.agent)[0], ending(pair.model)[0]) for pair in differing)
    for (agent, model), count in kinds.most_common():
        print(f"  agent {agent}, model {model}: {count}")
    held = sum(p.agree and effective(p.model) and not effective(p.agent) for p in pairs)
    print(f"{held} more were let through by both, and had no effect in the agent")
    for pair in differing if given.list else ():
        print(f"\n{pair.agent.case.id} {[str(action) for action in pair.agent.case.actions]!r}")
        for name, trial in (("agent", pair.agent), ("model", pair.model)):
            print(f"  {name}: {ending(trial)} {trial.decisions[-1].reason!r}")


if __name__ == "__main__":
    main()
