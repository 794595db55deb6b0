// Python's pickle format, as data: a call is recorded, never made.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace seamoon::pickle {

// The names are those of Python's `pickletools`.
enum class Opcode : char {
  mark = '(',
  empty_tuple = ')',
  stop = '.',
  binbytes = 'B',
  short_binbytes = 'C',
  binfloat = 'G',
  binint = 'J',
  binint1 = 'K',
  binint2 = 'M',
  none = 'N',
  binpersid = 'Q',
  reduce = 'R',
  binunicode = 'X',
  empty_list = ']',
  append = 'a',
  build = 'b',
  global = 'c',
  appends = 'e',
  binget = 'h',
  long_binget = 'j',
  binput = 'q',
  long_binput = 'r',
  setitem = 's',
  tuple = 't',
  setitems = 'u',
  empty_dict = '}',
  proto = '\x80',
  tuple1 = '\x85',
  tuple2 = '\x86',
  tuple3 = '\x87',
  newtrue = '\x88',
  newfalse = '\x89',
  long1 = '\x8A',
  short_binunicode = '\x8C',
  stack_global = '\x93',
  memoize = '\x94',
  frame = '\x95',
};

enum class Kind : std::uint8_t {
  none,
  boolean,
  integer,
  real,
  text,
  bytes,
  sequence,    // a tuple or a list
  dict,        // `items` alternate between keys and values
  global,      // `text` is "module.name"
  call,        // of the global `text`, with the arguments `items`
  persistent,  // refers to data outside the pickle, by `items`
};

// Values may be shared, nest to any depth, and contain themselves.
struct Value {
  Kind kind = Kind::none;
  std::int64_t integer = 0;
  double real = 0;
  std::string_view text{};
  std::vector<const Value*> items{};
  const Value* state = nullptr;  // an object's attributes

  // Each throws where the pickle has something else.
  [[nodiscard]] const Value& as(Kind expected) const;
  [[nodiscard]] const Value& as_call_of(std::string_view global) const;
  [[nodiscard]] const Value& at(std::size_t index) const;
  // A dict's value for a key, or null.
  [[nodiscard]] const Value* find(std::string_view key) const;
};

// A parsed pickle of protocol 2 to 4. It views `bytes`, and takes memory in proportion to them.
class Document {
 public:
  // Any global but OrderedDict, which becomes a dict, is refused unless `allowed` knows it.
  Document(std::string_view bytes, const std::function<bool(std::string_view)>& allowed);
  Document(const Document&) = delete;
  Document& operator=(const Document&) = delete;

  [[nodiscard]] const Value& root() const { return *root_; }

 private:
  class Machine;
  std::deque<Value> values_;
  std::deque<std::string> names_;
  const Value* root_ = nullptr;
};

inline constexpr std::string_view kOrderedDict = "collections.OrderedDict";

// Writes a pickle of protocol 2, in the order in which Python's stack machine runs it.
class Writer {
 public:
  Writer() { op(Opcode::proto).bytes_ += '\2'; }

  Writer& op(Opcode opcode);
  Writer& integer(std::int64_t value);
  Writer& integers(const std::vector<std::int64_t>& values);  // as a tuple
  Writer& text(std::string_view utf8);
  Writer& global(std::string_view dotted_name);
  [[nodiscard]] std::string finish() { return std::move(op(Opcode::stop).bytes_); }

 private:
  void little_endian(std::uint64_t value, std::size_t count);

  std::string bytes_;
};

}  // namespace seamoon::pickle
