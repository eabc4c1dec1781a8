"""A base for programs that check themselves: each returns its largest error, which hlo-run expects to be near 0."""

from builder import COMPLEXES, Builder, Value, array, join

EPSILONS = {"f64": 2.0**-52, "f32": 2.0**-23, "f16": 2.0**-10, "bf16": 2.0**-7}


def get_real_type(element: str) -> str:
    return COMPLEXES.get(element, element)


def get_reference_type(element: str) -> str:
    return "complex<f64>" if element in COMPLEXES else "f64"


class CheckedProgram(Builder):
    def add_argument(self, shape: list[int]) -> Value:
        """An f32 argument, which hlo-run fills with values in [-1, 1)."""
        self.arguments.append(Value(next(self.names), tuple(shape), "f32"))
        return self.arguments[-1]

    def splat(self, number: float, shape: list[int], element: str) -> Value:
        return self.constant(f"({number:e}, 0.0)" if element in COMPLEXES else f"{number:e}", shape, element)

    def add_uniform(self, shape: list[int], element: str, center: float = 0.0, radius: float = 1.0) -> Value:
        """Inexact values within `radius` of `center`; for a complex type, in both parts."""
        if element in COMPLEXES:
            parts = [self.add_uniform(shape, COMPLEXES[element], center, radius) for _ in range(2)]
            return self.op("complex", parts, [(shape, element)])
        scaled = self.same("multiply", self.add_argument(shape), self.splat(radius, shape, "f32"))
        return self.convert(self.same("add", scaled, self.splat(center, shape, "f32")), element)

    def widen(self, x: Value) -> Value:
        return self.convert(x, get_reference_type(x.element))

    def compute_magnitude(self, x: Value) -> Value:
        return self.op("abs", [x], [(x.shape, get_real_type(x.element))])

    def compute_maximum(self, x: Value) -> Value:
        """The largest of nonnegative f64 values, or NaN if there is one."""
        operands, body = [x, self.splat(0, [], "f64")], self.combiner("maximum", "f64")
        return self.op("reduce", operands, [((), "f64")], f"dimensions = {array(range(x.rank))}", [body])

    def compute_error(self, actual: Value, expected: Value, scale: Value | None = None) -> Value:
        """The largest difference, as a multiple of `scale` and of the epsilon of `actual`."""
        error = self.compute_magnitude(self.same("subtract", self.widen(actual), self.widen(expected)))
        error = self.same("divide", error, self.compute_magnitude(scale)) if scale else error
        epsilon = self.splat(EPSILONS[get_real_type(actual.element)], [], "f64")
        return self.same("divide", self.compute_maximum(error), epsilon)

    def format_function(self, description: str, errors: list[Value], limit: float) -> str:
        arguments = ", ".join(f"{x.name}: {x.type}" for x in self.arguments)
        zeros = ", ".join('"0"' for _ in errors)
        lines = [
            f"// {description}",
            f"func.func @{self.name}({arguments}) -> ({join(errors, 'type')})",
            f"    attributes {{hlo.expect = [{zeros}], hlo.atol = {limit:e}}} {{",
            *(f"  {line}" for line in self.lines),
            f"  return {join(errors, 'name')} : {join(errors, 'type')}",
            "}",
        ]
        return "\n".join([*self.callees, *lines, ""])
