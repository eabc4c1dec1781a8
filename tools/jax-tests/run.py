"""Runs JAX's own tests on the plugin, and reports how many pass of those that pass on XLA:CPU.

A skip, a crash and a timeout each count as a failure. Run it by ./dev jax-tests.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

PLUGIN_PLATFORMS = "hlo,cpu"


def find_test_root(source: Path, work_directory: Path) -> Path:
    """Returns the directory that has `tests/`. An archive is unpacked into `work_directory`."""
    directory = source
    if not source.is_dir():
        directory = work_directory / source.name
        try:
            shutil.unpack_archive(source, directory)
        except (OSError, ValueError) as error:
            sys.exit(f"error: cannot unpack {source}: {error}")
    for root in [directory, *sorted(directory.iterdir())]:
        if any(root.glob("tests/*_test.py")):
            return root
    sys.exit(f"error: {source} has no tests/*_test.py; give a checkout or an archive of jax-ml/jax")


def run_tests(path: Path, platforms: str, report: Path, options: argparse.Namespace) -> None:
    """Runs the test file `path`, and writes JUnit XML to `report`. A crash or a timeout fails only its own test."""
    environment = os.environ | {"JAX_PLATFORMS": platforms, "JAX_NUM_GENERATED_CASES": str(options.case_count)}
    report.unlink(missing_ok=True)
    # -P and importlib keep a checkout's own jax/ from hiding the installed one.
    command = [sys.executable, "-P", "-m", "pytest", str(path), "--import-mode=importlib", "-q", "--tb=short"]
    command += ["-p", "no:cacheprovider", f"--junitxml={report}", f"-n{options.jobs}", "--max-worker-restart=200"]
    command += ["--timeout=300", "--timeout-method=thread"]
    with report.with_suffix(".log").open("w") as log:
        subprocess.run(command, cwd=options.work_directory, env=environment, stdout=log, stderr=log)


def read_outcomes(report: Path) -> dict[str, str | None]:
    """Maps each test to None if it passed, or else to the first line of its failure or skip message."""
    outcomes = {}
    for case in ElementTree.parse(report).iter("testcase") if report.exists() else []:
        messages = [f"{e.tag}: {e.get('message', '')}" for e in case if e.tag in ("failure", "error", "skipped")]
        outcomes[f"{case.get('classname')}.{case.get('name')}"] = messages[0].splitlines()[0] if messages else None
    return outcomes


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev jax-tests", description=__doc__)
    parser.add_argument("source", type=Path, help="a checkout or an archive of jax-ml/jax, at the installed version")
    parser.add_argument("--only", type=re.compile, default="", help="a regular expression over file names")
    parser.add_argument("--case-count", type=int, default=2, help="JAX_NUM_GENERATED_CASES")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--need", type=float, default=0, help="the least pass rate, in percent")
    parser.add_argument("--work-directory", type=Path, default=Path("build/jax-tests"), help="keeps the reports")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    options.work_directory = options.work_directory.resolve()
    options.work_directory.mkdir(parents=True, exist_ok=True)
    root = find_test_root(options.source.resolve(), options.work_directory)
    paths = [path for path in sorted(root.glob("tests/*_test.py")) if options.only.search(path.name)]
    if not paths:
        sys.exit(f"error: no file of {root / 'tests'} matches --only={options.only.pattern}")
    probe = "import jax; print(jax.__version__); assert 'mlir-hlo-plugins' in jax.devices()[0].client.platform_version"
    jax_version = subprocess.check_output(
        [sys.executable, "-P", "-c", probe], env=os.environ | {"JAX_PLATFORMS": PLUGIN_PLATFORMS}, text=True
    ).strip()

    passed_count = expected_count = 0
    for path in paths:
        baseline = options.work_directory / f"{path.stem}.xla-{jax_version}-{options.case_count}.xml"
        report = options.work_directory / f"{path.stem}.xml"
        if not baseline.exists() or baseline.stat().st_mtime < path.stat().st_mtime:
            run_tests(path, "cpu", baseline, options)
        expected = [name for name, message in read_outcomes(baseline).items() if message is None]
        if not expected:
            print(f"{path.name}: no test passes on XLA:CPU; see {baseline.with_suffix('.log')}", flush=True)
            baseline.unlink(missing_ok=True)
            continue
        run_tests(path, PLUGIN_PLATFORMS, report, options)
        actual = read_outcomes(report)
        failures = {name: message for name in expected if (message := actual.get(name, "not run"))}
        print(f"{path.name}: {len(expected) - len(failures)}/{len(expected)}", flush=True)
        for name, message in list(failures.items())[:10]:
            print(f"  {name}: {message[:160]}", flush=True)
        passed_count += len(expected) - len(failures)
        expected_count += len(expected)
    if not expected_count:
        sys.exit("error: no test passes on XLA:CPU")
    print(f"{passed_count}/{expected_count} pass: {100 * passed_count / expected_count:.2f}%")
    sys.exit(100 * passed_count < options.need * expected_count)


if __name__ == "__main__":
    main()
