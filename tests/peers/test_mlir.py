"""MLIR's own tools: mlir-runner computes what the interpreter does, and mlir-opt reads what the writer writes."""
import os
import random
import re
import subprocess
from pathlib import Path

import numpy
import pytest

ROOT = Path(__file__).resolve().parents[2]
LIBRARIES = ",".join(f"/usr/lib/llvm-22/lib/libmlir_{name}_utils.so.22.1" for name in ("runner", "c_runner"))
TO_LOOPS = ("func.func(canonicalize,tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith,tosa-to-tensor,canonicalize,"
            "linalg-fuse-elementwise-ops),cse,"
            "one-shot-bufferize{bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map},"
            "func.func(convert-linalg-to-affine-loops,fold-memref-alias-ops,canonicalize)")
TO_LLVM = "expand-strided-metadata,lower-affine,convert-scf-to-cf,convert-to-llvm,reconcile-unrealized-casts"
SEEDS = range(int(os.environ.get("MLIR_SEEDS", "12")))


def opt(text, pipeline, *flags):
    return subprocess.run(["mlir-opt-22", f"--pass-pipeline=builtin.module({pipeline})", *flags], input=text,
                          capture_output=True, text=True, check=True)


def type_of(shape):
    return f"tensor<{'x'.join(map(str, shape))}xf32>"


class Program:
    """A seeded chain of TOSA and linalg operations on one input."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.numbers = numpy.random.default_rng(seed)
        self.input = self.numbers.normal(size=(1, 4, 4, 2)).astype("f4")
        self.lines = []
        self.value, self.shape = "%x", self.input.shape
        for _ in range(6):
            self.random.choice([self.unary, self.binary, self.normalise, self.convolve, self.pool, self.transpose,
                                self.product, self.join])()
        self.result = type_of(self.shape)
        self.text = (f"func.func @main(%x: {type_of(self.input.shape)}) -> {self.result} {{\n" + "\n".join(self.lines)
                     + f"\nreturn {self.value} : {self.result}\n}}\n")

    def emit(self, text):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def constant(self, shape, scale=0.5):
        elements = (self.numbers.normal(size=shape) * scale).round(2).tolist()
        return self.emit(f"arith.constant dense<{elements}> : {type_of(shape)}"), shape

    def call(self, name, operands, shape, attributes=""):
        types = ", ".join(type_of(each) if isinstance(each, tuple) else each for _, each in operands)
        names = ", ".join(name for name, _ in operands)
        return self.emit(f"tosa.{name} {names} {attributes} : ({types}) -> {type_of(shape)}"), shape

    def step(self, name, more, shape, attributes=""):
        self.value, self.shape = self.call(name, [(self.value, self.shape), *more], tuple(shape), attributes)

    def reshape(self, shape):
        sizes = f"{{values = dense<{list(shape)}> : tensor<{len(shape)}xindex>}}"
        kind = f"!tosa.shape<{len(shape)}>"
        self.step("reshape", [(self.emit(f"tosa.const_shape {sizes} : () -> {kind}"), kind)], shape)

    def unary(self):
        self.step(self.random.choice(["tanh", "abs", "sigmoid", "cos", "sin"]), [], self.shape)

    def binary(self):
        other = self.constant(tuple(self.random.choice([1, size]) for size in self.shape))
        self.step(self.random.choice(["add", "sub", "maximum", "minimum"]), [other], self.shape)

    def normalise(self):
        axis = self.random.randrange(1, 4)
        kept = tuple(1 if index == axis else size for index, size in enumerate(self.shape))
        name = self.random.choice(["reduce_max", "reduce_sum", "reduce_min"])
        self.step("sub", [self.call(name, [(self.value, self.shape)], kept, f"{{axis = {axis} : i32}}")], self.shape)

    def convolve(self):
        zero = self.constant((1,), 0)
        self.step("conv2d", [self.constant((3, 3, 2, self.shape[3])), self.constant((3,)), zero, zero],
                  (*self.shape[:3], 3), "{acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 0, 1>, "
                  "stride = array<i64: 1, 1>}")

    def pool(self):
        self.step("max_pool2d", [], self.shape,
                  "{kernel = array<i64: 2, 1>, pad = array<i64: 1, 0, 0, 0>, stride = array<i64: 1, 1>}")

    def transpose(self):
        order = [0, *self.random.sample([1, 2, 3], 3)]
        self.step("transpose", [], [self.shape[axis] for axis in order], f"{{perms = array<i32: {str(order)[1:-1]}>}}")

    def product(self):
        _, rows, columns, depth = self.shape
        self.reshape((1, rows * columns, depth))
        zero = self.constant((1,), 0)
        self.step("matmul", [self.constant((1, depth, 2)), zero, zero], (1, rows * columns, 2))
        self.reshape((1, rows, columns, 2))

    def join(self):
        self.step("reverse", [], self.shape, "{axis = 2 : i32}")


def run_natively(program, lowered):
    """`lowered` works on memory."""
    taken, given = (each.replace("tensor", "memref") for each in (type_of(program.input.shape), program.result))
    driver = f"""memref.global "private" @data : {taken} = dense<"0x{program.input.tobytes().hex()}">
        func.func private @printMemrefF32(memref<*xf32>) attributes {{llvm.emit_c_interface}}
        func.func @drive() {{
          %x = memref.get_global @data : {taken}
          %y = call @main(%x) : ({taken}) -> {given}
          %z = memref.cast %y : {given} to memref<*xf32>
          call @printMemrefF32(%z) : (memref<*xf32>) -> ()
          return
        }}"""
    code = opt(lowered.rstrip()[:-1] + driver + "}", TO_LLVM).stdout
    done = subprocess.run(["mlir-runner-22", "-e", "drive", "-entry-point-result=void", f"-shared-libs={LIBRARIES}"],
                          input=code, capture_output=True, text=True, check=True)
    return numpy.array(re.findall(r"[-\w.+]+", done.stdout.partition("data =")[2]), "f4")


@pytest.mark.parametrize("seed", SEEDS)
def test_every_level_computes_what_the_runner_does(fuselens, tmp_path, seed):
    program = Program(seed)
    lowering = opt(program.text, TO_LOOPS, "--mlir-print-ir-after-all")
    expected = run_natively(program, lowering.stdout)
    numpy.save(tmp_path / "0.npy", program.input)
    generic = opt(program.text, TO_LOOPS.partition(",cse")[0], "--mlir-print-op-generic").stdout
    for text in program.text, generic, lowering.stdout:
        (tmp_path / "in.mlir").write_text(text)
        fuselens("eval", tmp_path / "in.mlir", "--inputs", tmp_path, "--save", tmp_path / "out")
        numpy.testing.assert_allclose(numpy.load(tmp_path / "out/output_0.npy").ravel(), expected, 1e-4, 1e-5)
        fuselens("convert", tmp_path / "in.mlir", "-o", tmp_path / "back.mlir")
        assert opt((tmp_path / "back.mlir").read_text(), "").stdout == opt(text, "").stdout

    (tmp_path / "passes.log").write_text(lowering.stderr)
    assert fuselens.json("bisect", tmp_path / "passes.log")["unchecked"] == []


@pytest.mark.parametrize("seed", SEEDS)
def test_loop_fusion_is_judged_as_the_runner_judges_it(fuselens, tmp_path, seed):
    program = Program(seed)
    loops = opt(program.text, TO_LOOPS).stdout
    fused = opt(loops, "func.func(affine-loop-fusion)").stdout
    (tmp_path / "0_loops.mlir").write_text(loops)
    (tmp_path / "1_fusion.mlir").write_text(fused)
    report = fuselens.json("bisect", tmp_path, exits=(0, 1))
    agrees = numpy.allclose(run_natively(program, loops), run_natively(program, fused), 1e-4, 1e-5)
    # Memory that nothing wrote may happen to hold the right numbers.
    assert (report["first_bad"] is None) == agrees or "nothing has written" in report["first_bad"]["message"]


def test_an_external_pass_and_a_reproducer(fuselens, tmp_path):
    (tmp_path / "in.mlir").write_text(Program(0).text)
    command = "mine=mlir-opt-22 --pass-pipeline=builtin.module\\(func.func\\(tosa-to-linalg-named\\)\\) {in} -o {out}"
    assert fuselens.json("bisect", tmp_path / "in.mlir", "--exec", command, "--passes", "mine")["checked"]

    fuselens("reduce", ROOT / "tests/data/pipelines/alias", "-o", tmp_path / "small", exits=(0, 1))
    modules = list((tmp_path / "small").rglob("*.mlir"))
    assert len(modules) >= 2
    for module in modules:
        opt(module.read_text(), "")
