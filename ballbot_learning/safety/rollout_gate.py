"""What the supervisor knows of the record and the learner: which rollout may come next.

Every outcome raises the record's revision. A proposal counts only if it was made for the
present revision of the present run, so a late or repeated one never runs.
"""

from ballbot_learning.safety.outcomes import NO_USABLE_POLICY, Ledger, Outcome, Proposal

MOST_FAILURES = 5
"""So many excluded rollouts in a row stop a run, and so do as many aborts at its start."""
FINISHED = "the run is finished"


class RolloutGate:
    """Lets a rollout start once the last is on record, and the learner has answered that record.

    It matches proposals to the ledger, and queues outcomes for the recorder.
    """

    def __init__(self) -> None:
        self.ledger, self.proposal = Ledger(), Proposal()
        self.outcomes: list[Outcome] = []

    def offer(self, proposal: Proposal) -> bool:
        """Take a proposal, unless it would displace a newer one. Says whether it did."""
        held = self.proposal
        late = proposal.revision < held.revision if proposal.run == held.run else self.answered
        if not late:
            self.proposal = proposal
        return not late

    def report(self, outcome: Outcome) -> None:
        """Queue an outcome. Nothing more runs until it is in the record."""
        self.outcomes.append(outcome)

    @property
    def recorded(self) -> bool:
        """Whether the record holds every outcome."""
        return bool(self.ledger.run) and all(map(self.ledger.holds, self.outcomes[-1:]))

    @property
    def answered(self) -> bool:
        """Whether the learner has answered the present record."""
        ledger, proposal = self.ledger, self.proposal
        return self.recorded and (proposal.run, proposal.revision) == (ledger.run, ledger.revision)

    @property
    def problem(self) -> str:
        """Why the learner cannot go on, or an empty string."""
        return self.proposal.problem if self.answered else ""

    @property
    def finished(self) -> bool:
        """Whether the learner wants no more rollouts."""
        return self.answered and not self.proposal.policy and not self.problem

    @property
    def failures_in_a_row(self) -> int:
        """How many of the latest rollouts did not count."""
        return self.ledger.driven - 1 - max(self.ledger.counted, default=-1)

    def reason_to_stop(self, tries: int) -> str:
        """Why more rollouts would be in vain, after so many `tries` since the operator's start."""
        ledger = self.ledger
        if (failures := min(self.failures_in_a_row, tries)) >= MOST_FAILURES:
            count = f"{failures} rollouts in a row were excluded"
        elif tries and len(ledger.counted) >= MOST_FAILURES and not ledger.completed:
            count = f"{NO_USABLE_POLICY}: all {len(ledger.counted)} rollouts were aborted"
        else:
            return ""
        return f"{count}; the last: {ledger.last_reason}"

    def why_not_discard(self) -> str:
        """Why the last rollout cannot be dropped, or an empty string."""
        if not self.recorded:
            return "the last rollout is still being saved; ask again"
        if self.failures_in_a_row > 0:
            return "the last rollout is repeated anyway"
        if not self.ledger.counted:
            return "no rollout to discard"
        return FINISHED if self.finished else ""

    def waiting_for(self) -> str:
        """What holds up the next rollout, or an empty string."""
        if self.ledger.problem or not self.recorded:
            return self.ledger.problem or "waiting for the recorder"
        return self.problem if self.answered else "waiting for the learner"
