"""Measure speed beside other libraries, and rewrite the tables of the book's page on it.

`make bench` runs this, with the numerical libraries held to one thread. Given the names of some
estimators, it prints their times at each size instead, and leaves the page alone.
"""

import sys
import warnings
from importlib import import_module
from statistics import geometric_mean

from tests.benchmarks import speed_em, speed_regressions
from tests.benchmarks.contests import CONTESTS, untimed
from tests.benchmarks.pages import ROOT, machine, markdown, rewrite
from tests.benchmarks.timing import RUNS, Race, peak_bytes, printed, r_version, require, timed

PAGE = ROOT / "book" / "reference" / "speed.md"
ROWS = 100_000
POWERS = {10**3: "10³", 10**4: "10⁴", 10**5: "10⁵"}
TOGETHER = ["mle", "profile_interval", "nonlinear_least_squares", "estimating_equations", "gmm"]

# Each takes a number of rows, and returns our fit as a function, with the arrays that it reads.
PROBLEMS = {
    "one mixture": speed_em.mixture,
    "one mixture, no start given": speed_em.searched_mixture,
    "L1 regression": speed_regressions.l1,
    "logistic equations": speed_regressions.logistic,
}


def import_seconds(module):
    code = f"import time, {module}; print(time.process_time())"
    return min(float(printed(sys.executable, "-c", code)) for _ in range(RUNS))


def figure(value):
    """Two significant digits, or all that come before the point."""
    return f"{value:,.0f}" if value >= 9.95 else f"{value:#.2g}"


def span(values):
    ends = (POWERS.get(value, f"{value:,}") for value in sorted({min(values), max(values)}))
    return "–".join(ends)


def outcome(races, target=None):
    """The geometric mean of the ratios, the worst of them, and the target."""
    ratios = [race.ratio for race in races]
    mean = geometric_mean(ratios)
    aim = "" if target is None else f"{target:g}{', **missed**' if mean < target else ''}"
    return [figure(mean), figure(min(ratios)) if len(races) > 1 else "", aim]


def run(contest):
    races = []
    for (n, d), race in zip(contest.sizes, contest.run(), strict=True):
        times = f"{figure(1000 * race.ours)} ms against {figure(1000 * race.theirs)}"
        print(f"{race.work}, n = {n}, d = {d}: {times}, ratio {figure(race.ratio)}", flush=True)
        races.append(race)
    return races


def comparison(single_races):
    """The one table: a row for each contest, and then for each race of a single size."""
    rows = [["work", "peer", "large n; d", "small: ms", "small: ratio", "large: ratio", "worst"]]
    rows[0].append("target")
    smallest = {}
    for contest in CONTESTS:
        small, *large = run(contest)
        smallest[contest.estimator] = small
        sizes = "; ".join(map(span, zip(*contest.sizes[1:], strict=True)))
        cells = outcome(large, contest.target) if large else [""] * 3
        times = [figure(1000 * small.ours), figure(small.ratio)]
        rows.append([small.work, small.peer, sizes, *times, *cells])
    mean, worst, aim = outcome([smallest[name] for name in TOGETHER], 0.7)
    rows.append(
        [
            ", ".join(f"`{name}`" for name in TOGETHER) + ", together",
            "as above",
            "",
            "",
            mean,
            "",
            worst,
            aim,
        ]
    )
    for race in single_races:
        rows.append([race.work, race.peer, "", "", "", *outcome([race], race.target)])
    return markdown(rows, left=3)


def growth():
    rows = [["work", "100,000 rows, ms", "a million, ms", "growth", "peak memory / data"]]
    for name, problem in PROBLEMS.items():
        times, peaks = [], []
        for work, data in map(problem, [ROWS, 10 * ROWS]):
            times.append(timed(work)[0])
            peaks.append(1 + peak_bytes(work) / sum(array.nbytes for array in data))
        cells = [f"{1000 * seconds:,.0f}" for seconds in times]
        memory = " / ".join(f"{peak:.1f}" for peak in peaks)
        rows.append([name, *cells, f"{times[1] / times[0]:.1f}×", memory])
    return markdown(rows)


def r_packages():
    names = ["mclust", "quantreg", "SQUAREM"]
    found = ", ".join(f"{name} {r_version(name) or 'not installed'}" for name in names)
    return f"From R: {found}."


def main(names):
    warnings.simplefilter("ignore")  # peers warn of their own trial steps, and of max_iter
    for module in ("speed_callbacks", "speed_latent", "speed_samples"):
        import_module(f"tests.benchmarks.{module}")  # enters its contests
    require(not untimed(), f"every public function is timed, since {untimed()} are not")
    if names:
        for contest in CONTESTS:
            if contest.estimator in names:
                run(contest)
        return
    mixtures, maxima = speed_em.mixture_races(ROWS)
    logistic, errors = speed_regressions.logistic_race(ROWS)
    races = [
        *mixtures,
        *speed_regressions.l1_races(ROWS),
        logistic,
        Race("import", "statsmodels", *map(import_seconds, ["lecturekit", "statsmodels.api"]), 2),
    ]
    texts = {
        "machine": f"{machine('delicatessen', 'iminuit', 'hmmlearn')} {r_packages()}",
        "races": comparison(races),
        "maxima": markdown(maxima),
        "errors": markdown(errors),
        "deaths": markdown(speed_em.death_notices()),
        "growth": growth(),
    }
    rewrite(PAGE, texts)


if __name__ == "__main__":
    main(sys.argv[1:])
