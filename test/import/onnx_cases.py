"""Models that exercise each operator, above all with the attributes and the named axes that ONNX's own cases lack."""

import numpy as np
from onnx_models import Input, floats, weights

END = 2**63 - 1
CASES = {}


def case(name, nodes, **operands):
    CASES[name] = nodes, operands


def each(operators, arguments):
    """One node for each of some operators, which may have attributes."""
    return " ".join(f"y{number} = {operator}({arguments})" for number, operator in enumerate(operators.split()))


def scales(last):
    return np.array([1, last], "float32")


# fmt: off
case("functions", each("Abs Ceil Cos Erf Exp Floor Neg Reciprocal Round Sigmoid Sign Sin Tanh Identity Atan", "x") +
     "a = Abs(x) ya = Sqrt(a) yb = Log(a) l = Log(x) yc = IsNaN(l) z = Floor(x) i = Div(x, z) yd = IsInf(i) "
     "ye = IsInf<detect_positive=0>(i)", x=floats(4, 5))
case("far_from_zero", "y0 = Sinh(x) y1 = Cosh(x) y2 = Acosh(x) y3 = Asinh(x) "
     "y4 = MeanVarianceNormalization<axes=[0]>(v)", v=np.array([1, 2, 4, 5], "float32") + 30000,
     x=np.array([-89, -30, -1e-6, 1, 1.5, 19, 89, 90, 2e9, 3e38, np.inf], "float32"), unused=floats(1))
case("shrink", "y0 = Shrink<lambd=1.5, bias=0.5>(x) y1 = Shrink<bias=1.5>(i)", opset=9, x=floats(9),
     i=Input("int32", (9,)))
case("activations", each("Celu<alpha=0.5> Elu<alpha=2.0> Gelu Gelu<approximate=\"tanh\"> HardSigmoid HardSwish "
                         "LeakyRelu Mish Relu Selu Softplus Softsign ThresholdedRelu Softmax<axis=0> LogSoftmax", "x") +
     "ya = PRelu(x, s)", x=floats("n", 5), s=weights(5))
case("broadcasting", each("Add Sub Mul Div Max Min Sum Mean Less LessOrEqual Greater GreaterOrEqual Equal", "a, b"),
     a=floats("n", 1, 3), b=floats("m", 1))
case("logic", each("And Or Xor", "a, b") + "ya = Not(a) yb = Where(a, one, two) yc = Cast<to=1>(b)",
     a=Input("bool", (2, 3), 0, 1), b=Input("bool", (3,), 0, 1), one=1.0, two=2.0)
case("precedence", "s = Sub(b, c) y0 = Sub(a, s) p = Mul(b, c) y1 = Div(a, p) n = Neg(s) y2 = Neg(n) y3 = Sub(k, a) "
     "y4 = Pow(two, a) y5 = Pow(a, two) y6 = Add(a, wide)", a=floats(3), b=floats(3), c=floats(3), k=-2.0, two=2.0,
     wide=np.ones((1, 1), "float32"))
case("integer_division", "d = Mul(b, two) e = Add(d, one) y0 = Div(a, e) y1 = Mod(a, e) y2 = Mod<fmod=1>(a, e) "
     "y3 = Div(a, k) y4 = Pow(e, p) y5 = ReduceMean<keepdims=0>(a)", a=Input("int64", (24,), -50, 50),
     b=Input("int64", (24,)), one=1, two=2, k=-4, p=Input("int64", (24,), 0, 5))
case("float_remainder", "y = Mod<fmod=1>(a, b)", a=floats(9), b=floats(9))
case("narrow_integers_wrap", "y0 = Mul(a, a) y1 = Add(u, u) y2 = Cast<to=3>(u) s = Sub(a, b) y3 = Less(s, a)",
     a=Input("int8", (16,), -128, 127), b=Input("int8", (16,), -128, 127), u=Input("uint16", (16,), 0, 65535))
case("casts", "h = Cast<to=10>(x) b = Cast<to=1>(h) y0 = Sub(b, x) y1 = Cast<to=6>(x) y2 = Cast<to=9>(y1) "
     "y3 = CastLike(y1, x) big = Mul(x, k) y4 = Cast<to=10>(big)", x=floats(32), k=30000.0)
case("old_attributes", "y0 = Softmax<axis=1>(x) y1 = LogSoftmax(x) y2 = Clip<min=-1.0>(x) "
     "y3 = Pad<pads=[0,1,0,0,0,2], value=1.5>(x) y4 = Slice<starts=[1], ends=[-1], axes=[2]>(x) "
     "y5, y6 = Split<axis=1, split=[1,2]>(x) u = Unsqueeze<axes=[0,4]>(x) y7 = Squeeze<axes=[4]>(u) "
     "y8 = ReduceSum<axes=[0,2]>(x) y9 = Dropout(x)", opset=9, x=floats("n", 3, 4))
case("clip", "y0 = Clip(x, low, high) y1 = Clip(x, , high) y2 = Clip(x)", x=floats(9), low=floats(), high=1.0)

case("reductions", each("ReduceL1 ReduceL2 ReduceLogSumExp<keepdims=0> ReduceMax ReduceMean ReduceMin ReduceProd "
                        "ReduceSumSquare<keepdims=0>", "x, axes") + "e = Exp(x) ya = ReduceLogSum(e)",
     x=floats("n", 3, "m"), axes=[-1, 0])
case("no_axes", "y0 = ReduceSum<noop_with_empty_axes=1>(x) y1 = ReduceSumSquare<noop_with_empty_axes=1>(x) "
     "y2 = ReduceSum(x, none) y3 = ReduceSum(i)", x=floats(2, 3), i=Input("int32", (4,)), none=np.zeros(0, "int64"))
case("ties", "y0 = ArgMax<axis=1, select_last_index=1>(x) y1 = ArgMin<axis=-1, keepdims=0>(x)",
     x=Input("int32", (4, "m"), 0, 1))
case("running_sums", "y0 = CumSum<exclusive=1, reverse=1>(x, axis) y1 = CumSum(i, axis)", x=floats(2, "m"),
     i=Input("int32", (2, 3)), axis=-1)

case("shape_arithmetic", "s = Shape(x) n = Gather(s, zero) m = Gather(s, one) p = Mul(n, m) u = Unsqueeze(p, front) "
     "t = Concat<axis=0>(u, rest) y0 = Reshape(x, t) r = Range(zero, m, one) f = Cast<to=1>(r) c = Unsqueeze(f, rest) "
     "y1 = Add(x, c) y2 = Size(x) y3 = Identity(s) e = Equal(s, rest) k = Where(e, one, s) y4 = Expand(c, k) "
     "y5 = ConstantOfShape<value=int32[1]{7}>(s) d = Cast<to=1>(m) q = Sqrt(d) y6 = Div(x, q)",
     x=floats("n", "m", 4), zero=0, one=1, front=[0], rest=[-1])
case("rearranging", "y0 = Flatten<axis=-1>(x) y1 = Transpose(x) y2 = Tile(x, times) y3 = Reshape(x, shape) "
     'y4 = DepthToSpace<blocksize=2, mode="CRD">(x) y5 = SpaceToDepth<blocksize=2>(y4) y6 = Concat<axis=2>(x, x)',
     x=floats("n", 4, "m", 3), times=[2, 1, 2, 1], shape=[0, -1, 6])
case("slices", "y0 = Slice(x, a, b, axes, back) y1 = Slice(x, one, end, axis, two) y2 = Slice(x, last, end, axis) "
     "y3, y4 = Split<axis=0, num_outputs=2>(x) s = Shape<start=1>(x) y5 = Slice(table, zero, s) "
     "y6 = Slice(x, two, one)",
     x=floats(5, "m"), a=[9, -1], b=[-9, -END], axes=[0, 1], back=[-2, -1], zero=[0], one=[1], two=[2], end=[END],
     axis=[-1], last=[-2], table=weights(16, 2))
case("clamped_slices", "y0 = Slice(x, zero, four) y1 = Slice(x, back, end) y2 = Slice(x, four, end) "
     "y3 = Slice(x, one, back) y4 = Slice(x, four, zero, zero, down) y5 = Slice(x, back, four, zero, two) "
     "s = Shape(x) p = Slice(table, zero, s) y6 = Add(x, p) d = Sub(four, s) y7 = Div(d, down) y8 = Equal(d, last) "
     "pads = Concat<axis=0>(zero, d) y9 = Pad(x, pads) r = Squeeze(d, zero) ya = Gather(table, r)",
     x=floats("m"), zero=[0], one=[1], two=[2], four=[4], back=[-4], end=[END], down=[-2], last=[-1], table=weights(9))
case("pads", each('Pad<mode="edge"> Pad<mode="reflect"> Pad<mode="wrap">', "x, pads") +
     "ya = Pad(x, cuts, value, axis)", x=floats(3, "m"), pads=[1, 2, 2, 1], cuts=[-1, 2], value=floats(), axis=[-1])
case("indices", "y0 = Gather<axis=1>(x, i) y1 = GatherElements<axis=1>(x, i) y2 = Gather<axis=1>(x, last) "
     "y3 = Gather(x, some) y4 = GatherND(x, i) y5 = Trilu(x, k) y6 = Trilu<upper=0>(x) "
     "y7 = GatherND(x, pair)", x=floats(3, "m"), pair=[[-1, 2]],
     i=Input("int64", (2, 2), -3, 2), last=-1, some=[-1, 0], k=Input("int64", (), -1, 1))
case("eight_axes", "a = Reshape(x, wide) b = Transpose<perm=[6,0,7,2,5,4,1,3]>(a) c = Mul(b, v) "
     "d = Softmax<axis=2>(c) e = Concat<axis=3>(d, c) f = Slice(e, one, three, three) g = ReduceSum(f, axes) "
     "y = Flatten<axis=2>(g)",
     x=floats("n", 192), v=floats(2, 1, 2), wide=[-1, 2, 2, 2, 2, 2, 3, 2], one=[1], three=[3], axes=[2, 3])
case("seven_axes_at_the_ports", "y = GatherElements<axis=1>(x, i)", x=floats(2, 3, 1, 2, 1, 2, 2),
     i=Input("int64", (2, 1, 1, 2, 1, 2, 2), -3, 2))
case("einsum", 'y0 = Einsum<equation="...ij,kj->...ki">(a, b) y1 = Einsum<equation="ii,ij">(b, b)',
     a=floats("n", 2, 3), b=floats(3, 3))
case("resizing", 'y0 = Resize<axes=[2]>(x, , twice) y1 = Resize<mode="linear", axes=[2]>(x, , , size)',
     x=floats(1, 2, "h"), twice=np.array([2], "float32"), size=[5])
case("rounded_scales", 'y0 = Resize<coordinate_transformation_mode="asymmetric", nearest_mode="floor">(x, , fifth) '
     'y1 = Resize(x, , more) y2 = Resize<mode="linear">(v, , barely) '
     'y3 = Resize<mode="linear", coordinate_transformation_mode="pytorch_half_pixel">(v, , less) '
     'y4 = Resize<mode="linear", coordinate_transformation_mode="align_corners">(v, , more)',
     x=floats(1, 30), v=floats(2, "m"), fifth=scales(0.2), more=scales(1.3), barely=scales(1.2), less=scales(0.4))
case("products", "y0 = MatMul(a, b) y1 = MatMul(v, b) y2 = Gemm<transA=1, transB=1, alpha=0.5, beta=2.0>(c, d, v)",
     a=floats("n", 1, 2, 3), b=floats(2, 3, 4), v=floats(3), c=floats(4, "m"), d=weights(3, 4))

case("convolutions", 'y0 = Conv<group=2, dilations=[2,1], pads=[1,0,2,1]>(x, k, b) '
     'y1 = Conv<group=2, auto_pad="SAME_LOWER", strides=[2,3]>(x, k)',
     x=floats("n", 4, "h", "w"), k=weights(6, 2, 2, 3),
     b=weights(6))
case("volumes", "y0 = Conv<group=2, strides=[2,1,1], pads=[1,0,1,0,1,1]>(x, k, b) "
     "y1 = ConvTranspose<strides=[2,1,2], pads=[1,0,0,0,1,0], output_padding=[1,0,1], dilations=[2,1,1]>(x, k)",
     x=floats("n", 2, 4, 3, 3), k=weights(2, 1, 2, 2, 2), b=weights(2))
case("transposed", 'y0 = ConvTranspose<auto_pad="SAME_LOWER", strides=[2], group=2>(x, k, b) '
     "y1 = ConvTranspose<output_shape=[8], strides=[2]>(x, k)", x=floats(1, 2, 4), k=weights(2, 2, 3), b=weights(4))
case("poolings", "y0 = MaxPool<kernel_shape=[3,2], strides=[2,2], ceil_mode=1, pads=[1,0,1,0]>(x) "
     'y1 = AveragePool<kernel_shape=[3,3], strides=[2,2], auto_pad="SAME_UPPER">(x) y2 = GlobalAveragePool(x) '
     "y3 = AveragePool<kernel_shape=[2,2], dilations=[2,2], pads=[1,1,0,1], count_include_pad=1>(x) "
     "y4 = GlobalMaxPool(x)", x=floats("n", 2, "h", "w"))
case("places_of_maxima", "y0, y1 = MaxPool<kernel_shape=[2,3], pads=[1,1,0,1]>(x) "
     "y2, y3 = MaxPool<kernel_shape=[2,2], strides=[1,2], storage_order=1>(f)", x=Input("uint8", (2, 2, 3, 4), 1, 3),
     f=floats(2, 2, 3, 4))
case("normalizations", "y0 = BatchNormalization(x, s, b, b, v) y1 = InstanceNormalization<epsilon=0.1>(x, s, b) "
     "y2 = GroupNormalization<num_groups=2>(x, s, b) y3, y4, y5 = LayerNormalization<axis=-2>(x, s) "
     "y6 = LRN<size=3, alpha=0.5>(x) y7 = RMSNormalization(x, s) y8 = MeanVarianceNormalization(x)", opset=23,
     x=floats("n", 4, "m", 4), s=weights(4), b=-weights(4), v=weights(4) + 2)

LENGTHS = Input("int32", ("n",), 1, 3)
case("lstm", 'y0, y1, y2 = LSTM<hidden_size=2, direction="bidirectional", clip=1.5>(x, w, r, b, lengths, h, c, p)',
     x=floats("m", "n", 3), w=weights(2, 8, 3), r=weights(2, 8, 2), b=weights(2, 16), lengths=LENGTHS,
     h=floats(2, "n", 2), c=floats(2, "n", 2), p=weights(2, 6))
case("coupled_lstm", 'y = LSTM<hidden_size=2, input_forget=1, activations=["HardSigmoid", "Softsign", "LeakyRelu"], '
     "activation_alpha=[0.3, 0.1], activation_beta=[0.4]>(x, w, r)", x=floats(4, 2, 3), w=weights(1, 8, 3),
     r=weights(1, 8, 2))
case("grus", 'y0, y1 = GRU<hidden_size=2, direction="reverse", linear_before_reset=1>(x, w, r, b, lengths) '
     "y2 = GRU<hidden_size=2, clip=0.5>(x, w, r, b)", x=floats("m", "n", 3), w=weights(1, 6, 3), r=weights(1, 6, 2),
     b=weights(1, 12), lengths=LENGTHS)
case("rnn", 'y0, y1 = RNN<hidden_size=2, direction="bidirectional", activations=["Relu", "Tanh"]>(x, w, r, b)',
     x=floats("m", "n", 3), w=weights(2, 2, 3), r=weights(2, 2, 2), b=weights(2, 4))

case("local_functions", "a = local.leak<slope=0.5>(x) y = local.leak(a)", x=floats(6), functions=
     '<domain: "local", opset_import: ["": 21]> leak <slope: float = 0.25> (p) => (q) '
     "{ q = LeakyRelu<alpha: float = @slope>(p) }")
BRANCHES = "then_branch = t () => (float[3] p) { p = Neg(x) }, else_branch = e () => (float[3] q) { q = Abs(x) }"
case("branches", f"y0 = If<{BRANCHES}>(known) y1 = If<{BRANCHES}>(open)", x=floats(3), known=False,
     open=Input("bool", (), 0, 1))
case("attention", "y = Attention<is_causal=1>(q, k, k)", opset=23, q=floats("n", 2, "m", 4), k=floats("n", 2, "m", 4))
# fmt: on
