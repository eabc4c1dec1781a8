"""Families of ops that work element by element."""

from builder import Builder, array, is_complex, is_float, is_integer


class Elementwise(Builder):
    def make_unary(self):
        x = self.pick()
        names = ["not"] if x.element == "i1" else ["negate"]
        if is_integer(x.element):
            names += ["not"] + ["abs", "sign"] * x.element.startswith("i")
            # XLA counts the bits of a whole byte.
            names += ["popcnt", "count_leading_zeros"] * (x.element != "i4" or not self.options.for_xla)
        if is_float(x.element):
            names += ["abs", "floor", "ceil", "sign", "round_nearest_even", "round_nearest_afz"]
        if self.options.functions and (is_float(x.element) or is_complex(x.element)):
            names += ["exponential", "tanh", "log", "sine", "sqrt", "logistic"]
            names += [self.random.choice(["cosine", "tan", "cbrt", "log_plus_one", "exponential_minus_one"])]
        return self.same(self.random.choice(names), x)

    def make_binary(self):
        x = self.pick()
        names = ["add", "multiply", "maximum", "minimum"] + ["subtract"] * (x.element != "i1")
        if is_integer(x.element):
            names += ["divide", "remainder", "and", "or", "xor"]
            names += ["shift_left", "shift_right_arithmetic", "shift_right_logical"]
        if is_float(x.element) and self.options.functions:
            names += ["divide", "divide", self.random.choice(["remainder", "power", "atan2"])]
        if is_complex(x.element) and self.options.for_xla:
            names = ["add", "subtract"]
        return self.same(self.random.choice(names), x, self.like(x.shape, x.element))

    def make_select(self):
        x = self.pick(lambda x: not is_complex(x.element))
        direction = self.random.choice(["LT", "LE", "GT", "GE", "EQ", "NE"])
        mask = self.compare(direction, x, self.like(x.shape, x.element))
        if is_float(x.element) and self.random.random() < 0.1:
            mask = self.op("is_finite", [x], [(x.shape, "i1")])
        element = self.element()
        return self.same("select", mask, self.like(x.shape, element), self.like(x.shape, element))

    def make_convert(self):
        x, roll = self.pick(), self.random.random()
        if roll < 0.1 and x.element in ("f32", "f64", "bf16"):
            return self.same("reduce_precision", x, attributes="exponent_bits = 5 : i32, mantissa_bits = 3 : i32")
        if roll < 0.25:
            # From integers only: the bits of a NaN are not specified.
            element, parts = self.random.choice([("ui32", []), ("i8", [4]), ("ui16", [2])])
            return self.op("bitcast_convert", [self.convert(x, "i32")], [([*x.shape, *parts], element)])
        return self.convert(x, self.element())

    def make_quantized(self):
        x = self.finite(self.pick())
        if self.options.for_xla:
            return x
        element = f"!quant.uniform<i8:f32, {self.random.choice([0.015625, 0.5, 2.0])}:{self.random.randint(-9, 9)}>"
        x, y = (self.op("uniform_quantize", [v], [(x.shape, element)]) for v in (x, self.like(x.shape, "f32")))
        z = self.same(self.random.choice(["add", "multiply", "maximum"]), x, y)
        return self.op("uniform_dequantize", [z], [(x.shape, "f32")])

    def make_map(self):
        x = self.pick(lambda x: not is_complex(x.element))
        body = self.region([((), x.element)] * 2, lambda a, b: [self.same("maximum", self.same("add", a, a), b)])
        dims = f"dimensions = {array(range(x.rank))}"
        return self.op("map", [x, self.like(x.shape, x.element)], [(x.shape, x.element)], dims, [body])

    def make_batch_norm(self):
        x = self.finite(self.pick(lambda x: x.rank))
        dim = self.random.randrange(x.rank)
        scale, offset, mean = (self.finite(self.like([x.shape[dim]], "f32")) for _ in range(3))
        operands = [x, scale, offset, mean, self.constant(3, [x.shape[dim]], "f32")]
        attributes = f"epsilon = 1.0 : f32, feature_index = {dim} : i64"
        y = self.op("batch_norm_inference", operands, [(x.shape, "f32")], attributes)
        return self.same("round_nearest_even", self.same("add", y, y))

    def make_iota(self):
        shape = self.pick(lambda x: x.rank).shape
        return self.iota(shape, self.random.randrange(len(shape)))

    def make_random_bits(self):
        shape = self.pick().shape
        state = self.convert(self.indices([2], 1000), "ui64")
        algorithm = f"rng_algorithm = #stablehlo<rng_algorithm {self.random.choice(['THREE_FRY', 'PHILOX'])}>"
        return self.op("rng_bit_generator", [state], [([2], "ui64"), (shape, "ui32")], algorithm)[1]
