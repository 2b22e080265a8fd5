"""Verdicts on random one-node changes, held against PyTorch and onnxruntime.

JUDGE_SEEDS is how many seeds to try for each, or a range such as 500:1500. JUDGE_FAULTS names a folder in which to
keep each pair that was judged wrongly.
"""
import collections
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from random_changes import Onnx, Torch, attempt, is_sound, ordinary_inputs, random_change, random_program

SEEDS = range(*map(int, os.environ.get("JUDGE_SEEDS", "30").split(":")))


def difference(want, got, share, floor=0.0):
    """How `got` differs from `want` by more than that share of an element plus `floor`, or None."""
    if isinstance(got, Exception):
        return f"the later graph raises {str(got).splitlines()[0][:160]}"
    for i, (a, b) in enumerate(zip(want, got, strict=True)):
        if (a.dtype, a.shape) != (b.dtype, b.shape):
            return f"value {i} was {a.dtype}{list(a.shape)} and is {b.dtype}{list(b.shape)}"
        wrong = a != b
        if a.dtype.kind == "f":
            with np.errstate(all="ignore"):
                close = np.isfinite(a) & (abs(a.astype(float) - b) <= share * abs(a) + floor)
            wrong = wrong & ~close & ~(np.isnan(a) & np.isnan(b))
        if np.any(wrong):
            return f"value {i} has {b[wrong].flat[0]} for {a[wrong].flat[0]}"
    return None


def shown_on_ordinary_inputs(runtime, before, after, rng):
    """A difference far beyond rounding, on inputs that keep the earlier graph finite."""
    for scale, size in [(1, 3), (1, 5), (0.1, 3), (5, 4)]:
        inputs = ordinary_inputs(before, rng, scale, size)
        found = is_sound(runtime, before, inputs) and difference(
            runtime.run(before, inputs), attempt(runtime, after, inputs), 1e-2, 1e-3)
        if found:
            return f"{found}, on normal inputs times {scale} with s0 = {size}"
    return None


def doubt_of_witness(runtime, before, after, folder, is_caveat):
    """Why the saved witness does not show a difference, or None if it does."""
    inputs = {**ordinary_inputs(before, np.random.default_rng(0)),
              **{path.stem: np.load(path) for path in folder.glob("*.npy")}}
    sizes = {len(np.load(path)) for path in folder.glob("*.npy") if before.inputs.get(path.stem, "  ")[1][0] == "s0"}
    for name, spare in ordinary_inputs(before, np.random.default_rng(0), size=max(sizes, default=3)).items():
        if not (folder / f"{name}.npy").exists():
            inputs[name] = spare
    want = attempt(runtime, before, inputs, is_caveat)
    if isinstance(want, Exception):
        return f"the earlier graph refuses the witness: {str(want).splitlines()[0][:160]}"
    if difference(want, attempt(runtime, after, inputs, is_caveat), 0 if is_caveat else 1e-6):
        return None
    return "both graphs give the same on the witness"


def outcome_of(fuselens, runtime, seed, folder):
    """A word for how the verdict stands up and, if it does not, why."""
    rng = np.random.default_rng(seed)
    before = random_program(runtime, rng)
    after, is_equal = random_change(runtime, before, rng)
    paths = [folder / f"{name}{runtime.extension}" for name in ("0_before", "1_after")]
    for path, program in zip(paths, (before, after)):
        path.write_bytes(runtime.source(program))
    change = next(f"{old.text()} became {new.text()}" for old, new in zip(before.nodes, after.nodes) if old != new)
    shown = shown_on_ordinary_inputs(runtime, before, after, rng)
    report = fuselens.json("bisect", *paths, "--witness", folder / "witness", exits=(0, 1, 3))
    bad, caveats = report["first_bad"], report.get("caveats")

    if bad and bad["fault"] == "lint":
        # A type may be wrong only at other sizes, or only in what it would have been declared as.
        if shown or difference(*(attempt(runtime, each, ordinary_inputs(before, np.random.default_rng(1), size=7))
                                 for each in (before, after)), 0):
            return "refused by lint", None
        return "false alarm", f"{change}: it runs alike, but lint says: {bad['message']}"
    if bad:
        doubt = doubt_of_witness(runtime, before, after, folder / "witness", False)
        if doubt or (is_equal and not shown):
            return "false alarm", f"{change}: {doubt or 'the two are equal'}; the verdict: {bad['message']}"
        return "different", None
    if report["unchecked"]:
        return "not checked", f"{change}: {report['unchecked'][0]['reason']}"
    if shown:
        return "miss", f"{change}: {shown}; the verdict: {caveats[0]['message'] if caveats else 'same'}"
    if caveats:
        fuselens("bisect", *paths, "--strict", "--witness", folder / "witness", exits=(1,))
        if (folder / "witness/before.flg").exists():
            return "caveat on the rewrite alone", None
        doubt = doubt_of_witness(runtime, before, after, folder / "witness", True)
        why = f"{change}: {doubt}; the caveat: {caveats[0]['message']}"
        return ("false caveat", why) if doubt else ("caveat", None)
    return "same", None


@pytest.mark.parametrize("runtime", [Torch, Onnx])
def test_verdicts_hold(fuselens, tmp_path, runtime):
    counts, wrong = collections.Counter(), []
    for seed in SEEDS:
        folder = tmp_path / str(seed)
        folder.mkdir()
        outcome, why = outcome_of(fuselens, runtime, seed, folder)
        counts[outcome] += 1
        if why:
            wrong.append(f"seed {seed}, {outcome}: {why}")
        if why and "JUDGE_FAULTS" in os.environ:
            (folder / "why.txt").write_text(f"{outcome}: {why}\n")
            name = f"{outcome.replace(' ', '-')}-{runtime.__name__.lower()}-{seed}"
            shutil.copytree(folder, Path(os.environ["JUDGE_FAULTS"]) / name, dirs_exist_ok=True)
        shutil.rmtree(folder)
    print(f"\n{runtime.__name__}: {dict(counts.most_common())}")
    assert not wrong, "\n".join(wrong)
    assert counts["different"] and counts["same"], "the seeds must give both verdicts"
