"""Peak memory of a run and of its replay, at the usual length and at ten times that."""

from timing import measured

for iterations in (12, 152):
    run = f"run_{iterations}"
    summary, learning, learned = measured("learn", "--run", run, "--iterations", iterations)
    replay, replaying, replayed = measured("replay", run)
    error = max(abs(each["cost"] - each["recorded_cost"]) for each in replay["rollouts"])
    print(
        f"{summary['rollouts']} rollouts: learn {learned:.0f} MB in {learning:.0f} s, replay "
        f"{replayed:.0f} MB in {replaying:.0f} s, largest difference in cost {error:.1e}",
        flush=True,
    )
