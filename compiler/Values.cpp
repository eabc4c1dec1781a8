#include "compiler/Values.h"

#include "mlir/AsmParser/AsmParser.h"
#include "llvm/ADT/APSInt.h"
#include "llvm/ADT/StringExtras.h"

#include <charconv>
#include <cmath>
#include <cstring>

using namespace mlir;
using namespace mlir::hlo;

namespace {
/// An array as a list of real numbers, two for each complex element.
class Scalars {
public:
  explicit Scalars(const Array &array)
      : type(array.elementType), data(array.data.get()) {
    if (auto complex = dyn_cast<ComplexType>(type)) {
      type = complex.getElementType();
      perElement = 2;
    }
    count = array.getNumElements() * perElement;
    bytes = getElementBytes(type);
    width = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
    if (auto floatType = dyn_cast<FloatType>(type))
      semantics = &floatType.getFloatSemantics();
  }

  APSInt getBits(int64_t index) const {
    uint64_t bits = 0;
    std::memcpy(&bits, data + index * bytes, bytes);
    return APSInt(APInt(64, bits).trunc(width),
                  type.isUnsignedInteger() || width == 1);
  }

  void setBits(int64_t index, uint64_t bits) {
    bits &= llvm::maskTrailingOnes<uint64_t>(width);
    std::memcpy(data + index * bytes, &bits, bytes);
  }

  double get(int64_t index) const {
    if (semantics == &APFloat::IEEEsingle())
      return reinterpret_cast<const float *>(data)[index];
    APSInt bits = getBits(index);
    if (!semantics)
      return bits.roundToDouble(bits.isSigned());
    // LLVM converts the NaN of f8E8M0FNU to an infinity.
    APFloat number(*semantics, bits);
    return number.isNaN() ? NAN : number.convertToDouble();
  }

  /// Returns false for a value that the float type has no way to write.
  bool setFloat(int64_t index, double value) {
    if ((std::signbit(value) && !APFloat::semanticsHasSignedRepr(*semantics)) ||
        (std::isinf(value) && !APFloat::semanticsHasInf(*semantics)) ||
        (std::isnan(value) && !APFloat::semanticsHasNaN(*semantics)))
      return false;
    APFloat number(value);
    bool losesInfo;
    number.convert(*semantics, APFloat::rmNearestTiesToEven, &losesInfo);
    setBits(index, number.bitcastToAPInt().getZExtValue());
    return true;
  }

  bool parse(int64_t index, StringRef text) {
    text.consume_front("+");
    if (semantics) {
      double value;
      auto [end, error] = std::from_chars(text.begin(), text.end(), value);
      return end == text.end() && error == std::errc() &&
             setFloat(index, value);
    }
    if (width == 1 && (text == "true" || text == "false"))
      text = text == "true" ? "1" : "0";
    unsigned radix = text.contains("0x") ? 0 : 10;
    uint64_t natural = 0;
    int64_t integer = 0;
    if (type.isUnsignedInteger() || width == 1
            ? text.getAsInteger(radix, natural) ||
                  !llvm::isUIntN(width, natural)
            : text.getAsInteger(radix, integer) ||
                  !llvm::isIntN(width, integer))
      return false;
    setBits(index, natural | integer);
    return true;
  }

  /// The shortest text that reads back as the same value.
  std::string print(int64_t index) const {
    if (!semantics)
      return llvm::toString(getBits(index), 10);
    double value = get(index);
    if (std::isnan(value))
      return "nan";
    char text[32];
    return {text, width == 64
                      ? std::to_chars(text, text + 32, value).ptr
                      : std::to_chars(text, text + 32, float(value)).ptr};
  }

  std::string printElement(int64_t element) const {
    if (perElement == 1)
      return print(element);
    return "(" + print(2 * element) + "," + print(2 * element + 1) + ")";
  }

  Type type;
  char *data;
  const llvm::fltSemantics *semantics = nullptr;
  int64_t count, perElement = 1;
  unsigned bytes, width;
};
} // namespace

static llvm::Expected<Array> allocateFor(Type type) {
  auto shaped = dyn_cast<ShapedType>(type);
  if (!shaped)
    return Array::allocate(type, {});
  if (!shaped.hasStaticShape())
    return makeError(describeType(type), " has no fixed shape");
  return Array::allocate(shaped.getElementType(), shaped.getShape());
}

/// Parses "2x3xf32"; null if `text` is something else.
static Type parseTensorType(StringRef text, MLIRContext *context) {
  SmallVector<int64_t> shape;
  while (!text.empty() && llvm::isDigit(text.front()))
    if (text.consumeInteger(10, shape.emplace_back()) ||
        !text.consume_front("x"))
      return {};
  // MLIR's parser sees one word, so nothing that nests or takes long.
  StringRef word = text;
  if (word.consume_front("complex<"))
    word.consume_back(">");
  if (!llvm::all_of(word, llvm::isAlnum))
    return {};
  ScopedDiagnosticHandler quiet(context,
                                [](Diagnostic &) { return success(); });
  Type element = parseType(text, context);
  if (!element || !TensorType::isValidElementType(element))
    return {};
  return RankedTensorType::get(shape, element);
}

llvm::Expected<Array> hlo::parseLiteral(StringRef text, Type expected) {
  Type type = expected;
  if (text.contains('=')) {
    StringRef typeText;
    std::tie(typeText, text) = text.split('=');
    type = parseTensorType(typeText.trim(), expected.getContext());
    if (!type)
      return makeError("'", typeText,
                       "' is not a shape and a type, as 2x3xf32");
  }
  llvm::Expected<Array> array = allocateFor(type);
  if (!array)
    return array;

  SmallVector<StringRef> words;
  llvm::SplitString(text, words, ",()[] \t\r\n");
  Scalars scalars(*array);
  int64_t given = words.size();
  if (given != scalars.count && given != scalars.perElement)
    return makeError(array->describe(), " takes ", scalars.count,
                     " numbers, but the literal has ", given);
  for (int64_t index = 0; index < scalars.count; ++index) {
    if (index >= given)
      scalars.setBits(index, scalars.getBits(index % given).getZExtValue());
    else if (!scalars.parse(index, words[index]))
      return makeError("'", words[index], "' is not a value of ", scalars.type);
  }
  return array;
}

llvm::Expected<Array> hlo::makeRandomArray(Type type,
                                           std::mt19937_64 &generator) {
  llvm::Expected<Array> array = allocateFor(type);
  if (!array)
    return array;
  Scalars scalars(*array);
  for (int64_t index = 0; index < scalars.count; ++index) {
    uint64_t bits = generator();
    double value = int64_t(bits) * 0x1p-63;
    if (!scalars.semantics)
      scalars.setBits(index, bits % 8);
    else if (scalars.semantics == &APFloat::IEEEsingle())
      reinterpret_cast<float *>(scalars.data)[index] = value;
    else if (!scalars.setFloat(index, value))
      scalars.setFloat(index, -value);
  }
  return array;
}

void hlo::printArray(raw_ostream &os, const Array &array, int64_t limit) {
  Scalars scalars(array);
  int64_t count = array.getNumElements();
  os << array.describe() << '=';
  for (int64_t element = 0; element < count; ++element) {
    if (element)
      os << ',';
    if (count > limit && element == (limit + 1) / 2) {
      os << "...";
      element = count - limit / 2 - 1;
      continue;
    }
    os << scalars.printElement(element);
  }
}

static std::string describePosition(const Array &array, int64_t element) {
  SmallVector<std::string> indices;
  for (int64_t stride : getRowMajorStrides(array.shape)) {
    indices.push_back(std::to_string(element / stride));
    element %= stride;
  }
  return "[" + llvm::join(indices, ", ") + "]";
}

Difference hlo::compareArrays(const Array &actualArray,
                              const Array &expectedArray, Tolerance tolerance) {
  // By name, since a baseline's types are of another context.
  if (actualArray.describe() != expectedArray.describe())
    return {INFINITY, 0,
            "the result is " + actualArray.describe() + ", but expected " +
                expectedArray.describe()};

  Scalars actual(actualArray), expected(expectedArray);
  if (!tolerance.relative && expected.semantics)
    tolerance.relative =
        std::ldexp(expected.width >= 32 ? 16 : 2,
                   1 - int(APFloat::semanticsPrecision(*expected.semantics)));

  Difference result;
  int64_t first = -1, wrong = 0;
  for (int64_t index = 0; index < expected.count; ++index) {
    double a = actual.get(index), b = expected.get(index);
    if (std::isfinite(b))
      result.scale = std::max(result.scale, std::abs(b));
    if (expected.semantics ? a == b || (std::isnan(a) && std::isnan(b))
                           : actual.getBits(index) == expected.getBits(index))
      continue;
    double gap = std::isfinite(a - b) ? std::abs(a - b) : INFINITY;
    result.largest = std::max(result.largest, gap);
    // The parts of a complex number share its error.
    double size = expected.perElement == 1
                      ? std::abs(b)
                      : std::hypot(b, expected.get(index ^ 1));
    if (expected.semantics && std::isfinite(gap) &&
        gap <= tolerance.absolute + *tolerance.relative * size)
      continue;
    if (wrong++ == 0)
      first = index / expected.perElement;
  }
  if (wrong)
    result.mismatch = llvm::formatv(
        "{0} of {1} values differ; at {2} the actual value is {3}, the "
        "expected one {4}",
        wrong, expected.count, describePosition(expectedArray, first),
        actual.printElement(first), expected.printElement(first));
  return result;
}
