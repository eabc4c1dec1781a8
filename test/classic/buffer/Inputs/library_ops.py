"""Prints a function for each lmhlo_gpu compute op, with the results that its definition gives."""

import math
import random
from itertools import product

random.seed(1)


class Buffer:
    """Random numbers, or those that `at` gives for each position."""

    def __init__(self, *shape, at=None, element="f32"):
        self.values = {p: at(*p) if at else random.randint(-8, 8) / 4 for p in product(*map(range, shape))}
        self.type = f"memref<{''.join(f'{n}x' for n in shape)}{element}>"
        self.shape, self.is_output = shape, False

    def __call__(self, *position):
        return self.values.get(position, 0)

    def literal(self):
        return '"' + ",".join(map(str, self.values.values())) + '"'


def out(*shape, at, element="f32"):
    buffer = Buffer(*shape, at=at, element=element)
    buffer.is_output = True
    return buffer


def scratch():
    return Buffer(1, at=lambda _: 0, element="i8")


def case(op, attributes, *operands, segments=None):
    """An operand of None is an optional one that is absent."""
    buffers = [b for b in operands if b]
    inputs, outputs = ([b for b in buffers if b.is_output == flag] for flag in (False, True))
    name = {b: f"%b{i}" for i, b in enumerate(buffers)}
    if segments:
        attributes += f", operandSegmentSizes = array<i32: {', '.join(str(int(bool(b))) for b in operands)}>"
    results = ", ".join(b.type for b in outputs)
    case.count = getattr(case, "count", 0) + 1
    print(f"""
      func.func @{op}_{case.count}({", ".join(f"{name[b]}: {b.type}" for b in inputs)}) -> ({results}) attributes {{
          hlo.inputs = [{", ".join(b.literal() for b in inputs)}], hlo.atol = 1.0e-3, hlo.rtol = 1.0e-3,
          hlo.expect = [{", ".join(b.literal() for b in outputs)}]}} {{
        {" ".join(f"{name[b]} = memref.alloc() : {b.type}" for b in outputs)}
        "lmhlo_gpu.{op}"({", ".join(name.values())}) {{{attributes}}} : ({", ".join(b.type for b in buffers)}) -> ()
        return {", ".join(name[b] for b in outputs)} : {results}
      }}""")


def gradient(loss, buffer):
    """By central differences."""

    def at(*position):
        buffer.values[position] += 1e-5
        above = loss()
        buffer.values[position] -= 2e-5
        below = loss()
        buffer.values[position] += 1e-5
        return (above - below) / 2e-5

    return out(*buffer.shape, at=at)


def weighted(function, weights):
    return lambda: sum(function(*p) * w for p, w in weights.values.items())


def dot(left, right, left_batch=(), right_batch=()):
    return f"""#mhlo.dot<lhs_batching_dimensions = {list(left_batch)}, rhs_batching_dimensions = {list(right_batch)},
        lhs_contracting_dimensions = [{left}], rhs_contracting_dimensions = [{right}]>"""


def products():
    a, b, c, bias = Buffer(2, 3), Buffer(3, 2), Buffer(2, 2), Buffer(2)
    scaled = f"dot_dimension_numbers = {dot(1, 0)}, alpha_real = 0.5, alpha_imag = 0.0"

    def ab(i, j):
        return 0.5 * sum(a(i, k) * b(k, j) for k in range(3))

    def gelu(x):
        return x / 2 * (1 + math.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))

    case("gemm", scaled, a, b, out(2, 2, at=ab))
    case("gemm_bias", scaled + ", beta = 2.0", a, b, c, out(2, 2, at=lambda i, j: ab(i, j) + 2 * c(i, j)))
    before = out(2, 2, at=lambda i, j: ab(i, j) + c(i, j) + bias(j))
    after = out(2, 2, at=lambda i, j: gelu(before(i, j)))
    epilogue = scaled + ", beta = 1.0, epilogue = #lmhlo_gpu<epilogue {}>"
    case("cublas.lt.matmul", epilogue.format("BiasGeluAux"), a, b, c, after, bias, before, segments=True)
    scales = [Buffer(at=lambda s=s: s) for s in (2, 3, 4, 0.5)]
    d = out(2, 2, at=lambda i, j: max(6 * ab(i, j) + 4 * c(i, j), 0) / 2, element="f16")
    largest = out(at=lambda: 2 * max(d.values.values()))
    case("cublas.lt.matmul.f8", epilogue.format("Relu"), a, b, c, *scales, d, None, largest, segments=True)


def convolutions():
    """Strided, padded, dilated and in two groups."""
    x, w, dy, bias = Buffer(2, 4, 8), Buffer(6, 2, 3), Buffer(2, 6, 3), Buffer(6)
    window = """dimension_numbers = #mhlo.conv<[b, f, 0]x[o, i, 0]->[b, f, 0]>, result_scale = 2.0,
        window_strides = dense<2> : tensor<1xi64>, rhs_dilation = dense<2> : tensor<1xi64>,
        padding = dense<[[2, 0]]> : tensor<1x2xi64>, feature_group_count = 2, batch_group_count = 1,
        backend_config = #lmhlo_gpu.convolution_backend_config<algorithm = 0, tensor_ops_enabled = true,
          knob_ids = [], knob_values = [], is_cudnn_frontend = false, is_cudnn_reordered_int8 = false,
          workspace_size = 0, operand_0_layout = [2, 1, 0], operand_1_layout = [2, 1, 0], result_layout = [2, 1, 0]>"""

    def y(n, o, p):
        return 2 * sum(x(n, o // 3 * 2 + i, 2 * p + 2 * k - 2) * w(o, i, k) for i in range(2) for k in range(3))

    case("conv_forward", window, x, w, out(2, 6, 3, at=y), scratch())
    case("conv_backwardinput", window, dy, w, gradient(weighted(y, dy), x), scratch())
    case("conv_backwardfilter", window, x, dy, gradient(weighted(y, dy), w), scratch())
    activation = window + ", activation_mode = #lmhlo_gpu<activation {}>"
    fused = out(2, 6, 3, at=lambda n, o, p: math.tanh(y(n, o, p) + bias(o)))
    case("conv_forward_fused", activation.format("Tanh"), x, w, bias, fused, scratch())
    fused = out(2, 6, 3, at=lambda n, o, p: min(max(y(n, o, p) + bias(o) + 3 * dy(n, o, p), 0), 6))
    side = activation.format("Relu6") + ", side_input_scale = 3.0"
    case("conv_forward_fused_with_side_input", side, x, w, bias, dy, fused, scratch())

    batches = Buffer(4, 2, 8)
    window = window.replace("= 2, batch_group_count = 1", "= 1, batch_group_count = 2")

    def by_batch(n, o, p):
        return 2 * sum(batches(o // 3 * 2 + n, i, 2 * p + 2 * k - 2) * w(o, i, k) for i in range(2) for k in range(3))

    case("conv_backwardinput", window, dy, w, gradient(weighted(by_batch, dy), batches), scratch())
    case("conv_backwardfilter", window, batches, dy, gradient(weighted(by_batch, dy), w), scratch())


def normalizations():
    x, dy, scale, bias = Buffer(3, 3), Buffer(3, 3), Buffer(3), Buffer(3)

    def statistics(numbers):
        mean = sum(numbers) / 3
        return mean, math.sqrt(sum((n - mean) ** 2 for n in numbers) / 3 + 0.25)

    def row(i):
        return statistics([x(i, j) for j in range(3)])

    def column(j):
        return statistics([x(i, j) for i in range(3)])

    def layer(i, j):
        return (x(i, j) - row(i)[0]) / row(i)[1] * scale(j) + bias(j)

    def batch(i, j):
        return (x(i, j) - column(j)[0]) / column(j)[1] * scale(j) + bias(j)

    def columns(make):
        return make(3, at=lambda j: column(j)[0]), make(3, at=lambda j: column(j)[1])

    def rows(make):
        return make(3, at=lambda i: row(i)[0]), make(3, at=lambda i: 1 / row(i)[1])

    common = "epsilon = 0.25 : f32, feature_index = 1"
    case("batch_norm_inference", common, x, scale, bias, *columns(Buffer), out(3, 3, at=batch))
    case("batch_norm_training", common, x, scale, bias, out(3, 3, at=batch), *columns(out))
    gradients = [gradient(weighted(batch, dy), b) for b in (x, scale, bias)]
    case("batch_norm_grad", common, x, scale, *columns(Buffer), dy, *gradients)

    norm = """algorithm_config = #lmhlo_gpu.norm_algorithm_config<algorithm = 0, workspace_size = 0>,
        epsilon = 0.25, operand_layouts = [], kind = #lmhlo_gpu<kind {}>"""
    forward = x, scale, out(3, 3, at=layer), bias, None, *rows(out), None, None, scratch()
    case("Norm", norm.format("LayerFwdTrain"), *forward, segments=True)
    dx, dscale, dbias = (gradient(weighted(layer, dy), b) for b in (x, scale, bias))
    backward = x, scale, dx, None, dy, *rows(Buffer), dscale, dbias, scratch()
    case("Norm", norm.format("LayerBwd"), *backward, segments=True)


def attention_attributes(dag, is_flash, **products):
    """The mask is causal unless it is flash attention."""
    shape = [2, 2, 2, 3] if is_flash else [3, 3]
    return f"""{"".join(f"{name}_dot_dimension_numbers = {dot(*dims)}, " for name, dims in products.items())}
        intermediate_tensor_dimensions = {shape}, intermediate_tensor_layout = {list(range(len(shape)))[::-1]},
        fmha_scale = 0.5, fused_mha_dag = #lmhlo_gpu<{dag}>, is_flash_attention = {str(is_flash).lower()},
        is_causal_mask = {str(not is_flash).lower()}, algorithm_config = #lmhlo_gpu.fHMA_algorithm_config<
          algorithm = 0, knob_ids = [], knob_values = [], workspace_size = 0>"""


def attention():
    q, k, v, bias, dy = Buffer(3, 2), Buffer(3, 2), Buffer(3, 2), Buffer(3, 3), Buffer(3, 2)

    def weight(i, j):
        scores = [math.exp(0.5 * (q(i, 0) * k(n, 0) + q(i, 1) * k(n, 1)) + bias(i, n)) for n in range(i + 1)]
        return scores[j] / sum(scores) if j <= i else 0

    def y(i, d):
        return sum(weight(i, j) * v(j, d) for j in range(3))

    forward = attention_attributes("fused_mha_dag ScaleBiasSoftmax", False, bmm1=(1, 1), bmm2=(1, 0))
    case("fMHA", forward, q, k, v, None, bias, out(3, 2, at=y), scratch(), out(3, 3, at=weight), segments=True)

    def score(i, j):
        return 0.5 * (q(i, 0) * k(j, 0) + q(i, 1) * k(j, 1))

    # Without a softmax, the activation is the scores.
    products = attention_attributes("fused_mha_dag Default", True, bmm1=(1, 1), bmm2=(1, 0))
    product = out(3, 2, at=lambda i, d: sum(score(i, j) * v(j, d) for j in range(3)))
    case("fMHA", products, q, k, v, None, None, product, scratch(), out(3, 3, at=score), segments=True)
    backward = attention_attributes(
        "fused_mha_backward_dag BackwardScaleBiasSoftmax",
        False,
        **{"bmm1_grad_gemm1": (0, 0), "bmm1_grad_gemm2": (1, 0), "bmm2_grad_gemm1": (0, 0), "bmm2_grad_gemm2": (1, 1)},
    )
    dq, dk, dv, dbias = (gradient(weighted(y, dy), b) for b in (q, k, v, bias))
    inputs = q, k, v, Buffer(3, 3, at=weight), dy, None, None, None
    case("fMHABackward", backward, *inputs, dq, dk, dv, None, None, None, scratch(), dbias, segments=True)


def flash_attention():
    """Two batches of two heads, which share a bias. The positions come before the heads in the buffers."""
    q, k, v, bias, dy = (
        Buffer(2, 2, 2, 2),
        Buffer(2, 3, 2, 2),
        Buffer(2, 3, 2, 2),
        Buffer(2, 1, 2, 3),
        Buffer(2, 2, 2, 2),
    )
    mask = Buffer(2, 3, at=lambda i, j: int(j != i + 1), element="i1")

    def powers(b, h, i):
        products = [sum(q(b, i, h, d) * k(b, j, h, d) for d in range(2)) for j in range(3)]
        return [mask(i, j) * math.exp(0.5 * products[j] + bias(b, 0, i, j)) for j in range(3)]

    def y(b, h, i, d):
        return sum(p * v(b, j, h, d) for j, p in enumerate(powers(b, h, i))) / sum(powers(b, h, i))

    def heads_first(buffer):
        found = gradient(weighted(y, dy), buffer)
        return out(2, 2, buffer.shape[1], 2, at=lambda b, h, i, d: found(b, i, h, d))

    def statistics(make):
        return make(2, 2, 2, at=lambda *row: math.log(sum(powers(*row))))

    rows, mixed = ([0, 1], [0, 1]), ([0, 1], [0, 2])
    steps = "ScaleBiasMaskSoftmax"
    forward = attention_attributes(f"fused_mha_dag {steps}", True, bmm1=(3, 3, [0, 2], [0, 2]), bmm2=(3, 1, *mixed))
    case("fMHA", forward, q, k, v, mask, bias, out(2, 2, 2, 2, at=y), scratch(), statistics(out), segments=True)
    backward = attention_attributes(
        f"fused_mha_backward_dag Backward{steps}",
        True,
        bmm1_grad_gemm1=(2, 1, *mixed),
        bmm1_grad_gemm2=(3, 1, *mixed),
        bmm2_grad_gemm1=(2, 2, *rows),
        bmm2_grad_gemm2=(3, 3, *mixed),
    )
    inputs = q, k, v, statistics(Buffer), dy, mask, bias, Buffer(2, 2, 2, 2, at=y)
    softmax_sum = out(2, 2, 2, at=lambda *row: sum(dy(*row, d) * y(*row, d) for d in range(2)))
    accumulators = softmax_sum, heads_first(q)
    outputs = *map(heads_first, (q, k, v)), None, *accumulators, scratch(), gradient(weighted(y, dy), bias)
    case("fMHABackward", backward, *inputs, *outputs, segments=True)


def others():
    matrix = Buffer(2, 2, at=lambda i, j: [[4, 2], [2, 10]][i][j])
    factor = out(2, 2, at=lambda i, j: [[2, 0], [1, 3]][i][j])
    case("cholesky", "is_lower = true", matrix, factor, scratch(), out(at=lambda: 0, element="i32"))
    keys, values = Buffer(9), Buffer(9, at=lambda i: i, element="i32")
    order = sorted(range(9), key=lambda i: -keys(i))
    results = out(9, at=lambda i: keys(order[i])), out(9, at=lambda i: order[i], element="i32")
    case("radix_sort", "descending = true", keys, values, *results, scratch())


for family in (products, convolutions, normalizations, attention, flash_attention, others):
    family()
