// Mutations of text that keep its tokens whole and its brackets paired.

#include "tools/fuzz/Fuzzer.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::hlo;

using Tokens = SmallVector<StringRef, 0>;

static bool isNumber(StringRef token) {
  return llvm::isDigit(token.back()) &&
         (token[0] == '-' || llvm::isDigit(token[0]));
}

static bool isWord(StringRef token) {
  return llvm::isAlpha(token[0]) || StringRef("#!@%\"").contains(token[0]);
}

/// Every character is in one token. The sizes in `2x3xf32` are tokens too.
static Tokens split(StringRef text) {
  auto isInWord = [](char c) {
    return llvm::isAlnum(c) || c == '_' || c == '.';
  };
  Tokens tokens;
  while (!text.empty()) {
    size_t size = 1;
    if (text.starts_with("->"))
      size = 2;
    else if (text[0] == '"')
      size += std::min(text.find('"', 1), text.size());
    else if (text[0] == '-' || llvm::isDigit(text[0]))
      size = text.find_if_not(llvm::isDigit, 1);
    else if (isWord(text) && text[0] != 'x')
      size = text.find_if_not(isInWord, 1);
    tokens.push_back(text.take_front(size));
    text = text.substr(size);
  }
  return tokens;
}

/// The list entry, or else the line, that `token` lies in.
static StringRef findEntry(ArrayRef<StringRef> tokens, size_t token) {
  auto scan = [&](int step, StringRef deeper, StringRef shallower) {
    size_t at = token + (step > 0 ? -1 : 0);
    for (int depth = 0; at + step < tokens.size(); at += step) {
      StringRef next = tokens[at + step];
      depth += deeper.contains(next) - shallower.contains(next);
      if (depth < 0 || (depth == 0 && (next == "," || next == "\n")))
        break;
    }
    return at;
  };
  const char *begin = tokens[scan(-1, ")]}>", "([{<")].begin();
  size_t last = scan(1, "([{<", ")]}>");
  return {begin, last + 1 > token ? size_t(tokens[last].end() - begin) : 0};
}

std::string fuzz::mutateTokens(StringRef text, StringRef donor,
                               Random &random) {
  Tokens tokens = split(text), others = split(donor);
  if (tokens.empty() || others.empty())
    return donor.str();
  auto replace = [&](StringRef part, const Twine &with) {
    size_t offset = part.begin() - text.begin();
    return (text.take_front(offset) + with + text.substr(offset + part.size()))
        .str();
  };
  auto pickIf = [&](const Tokens &all, function_ref<bool(StringRef)> expected) {
    Tokens some = llvm::filter_to_vector(all, expected);
    return random.pick(some.empty() ? all : some);
  };
  auto pickEntry = [&](const Tokens &all) {
    return findEntry(all, random.below(all.size()));
  };

  switch (random.below(10)) {
  case 0: {
    StringRef word = pickIf(tokens, isWord);
    return replace(word, pickIf(others, [&](StringRef other) {
                     return llvm::isAlpha(word[0]) ? llvm::isAlpha(other[0])
                                                   : other[0] == word[0];
                   }));
  }
  case 1: {
    StringRef entry = pickEntry(tokens);
    if (entry.end() != text.end() && *entry.end() == ',')
      entry = {entry.begin(), entry.size() + 1};
    else if (entry.begin() != text.begin() && entry.begin()[-1] == ',')
      entry = {entry.begin() - 1, entry.size() + 1};
    return replace(entry, "");
  }
  case 2: {
    StringRef entry = pickEntry(tokens);
    return replace(entry,
                   entry + "," + (random.oneIn(2) ? entry : pickEntry(others)));
  }
  case 3:
    return replace(pickEntry(tokens), pickEntry(others));
  case 4:
    return replace(random.pick(tokens),
                   random.oneIn(2) ? "" : random.pick(others));
  case 5: {
    // Everywhere at once, which keeps a value's type and its uses' alike.
    StringRef old = pickIf(tokens, isNumber);
    std::string number =
        random.oneIn(4) ? "?" : std::to_string(random.integer());
    llvm::replace(tokens, old, StringRef(number));
    return llvm::join(tokens, "");
  }
  default:
    return replace(pickIf(tokens, isNumber), Twine(random.integer()));
  }
}
